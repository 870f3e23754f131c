// Anisotropic filtering, as a texture unit does it: trilinear probes along the footprint's long axis (McCormack et
// al., "Feline", 1999). The sampler's own has no floor on the footprint, which is what hides a change of tile; and
// Mesa 22's ignores the gradients that it is given, and takes seven eighths of the frame.
#ifndef FILTER
#define FILTER

// Any more, and a fetch would reach past a tile's border.
const float ANISOTROPY = 4;

// Everything is in texels of a texture of this `size`. No detail finer than `least_width` shows.
vec4 anisotropic(sampler2DArray image, int layer, vec2 size, vec2 at, vec2 dx, vec2 dy, float least_width) {
    vec2 major = dot(dx, dx) > dot(dy, dy) ? dx : dy;
    float long_axis = length(major) + 1e-9, short_axis = abs(dx.x * dy.y - dx.y * dy.x) / long_axis;
    float width = max(max(short_axis, long_axis / ANISOTROPY), least_width);
    // The probes spread out from one point as the footprint grows, so that adding one makes no step.
    float ratio = clamp(long_axis / width, 1, ANISOTROPY), probes = ceil(ratio), mip = log2(width);
    vec2 stride = major * ((1 - 1 / ratio) / max(probes - 1, 1));
    vec4 sum = vec4(0);
    for (float probe = 0; probe < probes; probe++) {
        sum += textureLod(image, vec3((at + stride * (probe - 0.5 * (probes - 1))) / size, layer), mip);
    }
    return sum / probes;
}

// For a single probe. The usual mip, for the footprint's long axis, would blur what is seen edge-on to blobs.
float mip_by_area(vec2 dx, vec2 dy) {
    return 0.5 * log2(max(abs(dx.x * dy.y - dx.y * dy.x), 0.25 * max(dot(dx, dx), dot(dy, dy))) + 1e-20);
}

#endif
