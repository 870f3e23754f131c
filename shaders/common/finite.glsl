// A half float may have overflowed, and one such pixel would spread through every blur after it.
vec3 finite(vec3 radiance) {
    return mix(clamp(radiance, 0, 6e4), vec3(0), isnan(radiance));
}
