// Noise on integer lattices, so that it is as good far from the origin as near it.
#ifndef NOISE
#define NOISE

// The mixing constants are those of Wellons's lowbias32 ("Prospecting for Hash Functions", 2018).
uint hash(ivec2 cell, int salt) {
    uint bits = uint(cell.x) * 0x9e3779b1u ^ uint(cell.y) * 0x85ebca77u ^ uint(salt) * 0xc2b2ae3du;
    bits = (bits ^ (bits >> 16)) * 0x7feb352du;
    return (bits ^ (bits >> 15)) * 0x846ca68bu;
}

// From -1 to 1.
float random(ivec2 cell, int salt) {
    return float(hash(cell, salt) >> 8) / float(1 << 23) - 1;
}

vec2 random2(ivec2 cell, int salt) {
    uint bits = hash(cell, salt);
    return vec2(ivec2(bits >> 16, (bits >> 4) & 0xfffu)) / vec2(1 << 15, 1 << 11) - 1;
}

// Gradient noise (Perlin, "An Image Synthesizer", 1985) at `within` of `cell`: its value, about -1 to 1, and its
// derivatives. The lattice repeats under the bit mask `wrap`.
vec3 gradient_noise(ivec2 cell, vec2 within, int salt, int wrap) {
    vec2 blend = within * within * (3 - 2 * within), blend_slope = 6 * within * (1 - within);
    vec3 corners[4];
    for (int i = 0; i < 4; i++) {
        ivec2 corner = ivec2(i & 1, i >> 1);
        vec2 gradient = random2((cell + corner) & wrap, salt);
        corners[i] = vec3(dot(gradient, within - corner), gradient);
    }
    vec3 north = mix(corners[0], corners[1], blend.x), south = mix(corners[2], corners[3], blend.x);
    float eastward = mix(corners[1].x - corners[0].x, corners[3].x - corners[2].x, blend.y);
    return 2 * (mix(north, south, blend.y) + vec3(0, blend_slope * vec2(eastward, south.x - north.x)));
}

#endif
