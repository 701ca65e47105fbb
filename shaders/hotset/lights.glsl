#pragma once
// The scene's lights one by one, for a shading model of your own:
//
//     for (int i = 0; i < lightCount(WorldPos); i++) {
//         LightSample light = sampleLight(i, WorldPos, normal);
//         sum += light.color * max(dot(normal, light.direction), 0.0);
//     }
//
// Positions and normals are in world space.

#include <hotset/lamps.glsl>

struct LightSample {
    // The unit vector towards the light.
    vec3 direction;
    // The light's `color` times its `intensity`, as `SunColor` is, with falloff and shadow in it.
    vec3 color;
    // The same as linear light, for `toScreen`.
    vec3 linearColor;
};

// Returns how many lights may reach a position. The sun is always the first.
int lightCount(vec3 position) {
#ifdef HOTSET_LIGHTS
    return 1 + hotset_lampsAt(position).count;
#else
    return 1;
#endif
}

// `light` is the source's linear colour times its intensity, and `share` is how much of that arrives.
LightSample hotset_lightSample(vec3 direction, vec3 light, float intensity, float share) {
    vec3 writtenColor = intensity != 0.0 ? linearToSrgb(light / intensity) : vec3(0.0);
    return LightSample(direction, writtenColor * intensity * share, light * share);
}

// Returns one of the lights that `lightCount` has counted at the same position.
LightSample sampleLight(int index, vec3 position, vec3 normal) {
    normal = normalize(normal);
#ifdef HOTSET_LIGHTS
    if (index > 0) {
        hotset_Lamp lamp = hotset_lampIn(hotset_lampsAt(position), index - 1);
        hotset_Lamp whiteLamp = lamp;
        whiteLamp.light = vec3(1.0);
        hotset_Incident incident = hotset_lampLight(whiteLamp, position, normal);
        float share = incident.light.x > 0.0 ? incident.light.x * hotset_lampShadow(lamp, position, normal) : 0.0;
        return hotset_lightSample(incident.toLight, lamp.light, lamp.intensity, share);
    }
#endif
    return hotset_lightSample(hotset_ToSun, hotset_SunLight, hotset_SunIntensity, sunShadow(position, normal));
}
