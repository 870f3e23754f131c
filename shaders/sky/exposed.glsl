// The light of the moment, as sky/light.comp finds it. All of it is multiplied by the exposure already, so that noon
// and midnight both fit in half floats. Lights are the radiance of a white surface that faces them.
#ifndef EXPOSED
#define EXPOSED

struct Light {
    // The sun, or once it has set the moon.
    vec3 direct;
    // From units of sunlight.
    float exposure;
    // The sky's light on level ground, and on a wall; `sunward` is what a wall gains by facing the sun's bearing.
    vec3 above;
    // The mean radiance that an open view should come out with.
    float expected;
    vec3 aside;
    // From 0 by day to 1 at night.
    float darkness;
    vec3 sunward;
    // The radiance of a white surface under one lux of lamplight.
    float per_lux;
    // The mean radiance all around, which the haze scatters.
    vec4 all_around;
    vec4 airglow;
    // What reaches the eye of the sun and of a full moon, and the clouds of both.
    vec4 discs[2];
    vec4 on_clouds[2];
};

#endif
