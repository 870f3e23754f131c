// Interleaved gradient noise (Jimenez, "Next Generation Post Processing in Call of Duty", 2014), from 0 to 1.
float pixel_number() {
    return fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
}

bool is_in_share(vec2 share) {
    return pixel_number() >= share.x && pixel_number() < share.y;
}

// With several samples a pixel, a cut-out may cover only some.
layout(constant_id = 4) const bool HAS_SOFT_EDGES = false;

// `inside` is positive within the cut-out, and changes by `ramp` over its edge.
float edge_cover(float inside, float ramp) {
    return HAS_SOFT_EDGES ? clamp(inside / max(ramp, 1e-4) + 0.5, 0, 1) : step(0, inside);
}

// Alpha to coverage. The hardware's own gives equal alphas the same samples, so that a hundred half-covering leaves
// still let half the sky through. Here each `surface` has its own order of the samples.
void cover_samples(float cover, int surface) {
    int mask = (1 << int(4 * cover + 0.5)) - 1 << (surface & 3);
    gl_SampleMask[0] = HAS_SOFT_EDGES ? mask | mask >> 4 : -1;
}
