// Interleaved gradient noise (Jimenez, "Next Generation Post Processing in Call of Duty", 2014), from 0 to 1.
float pixel_number() {
    return fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
}

bool is_in_share(vec2 share) {
    return pixel_number() >= share.x && pixel_number() < share.y;
}
