#pragma once
// Fog whose density falls off exponentially with height. Positions are in world space, and light is linear.

#include <hotset/lighting.glsl>

// Returns the share of the light from a point that reaches the camera.
float hotset_fogTransmittance(vec3 position) {
#ifdef HOTSET_FOG
    // The mean density along the way has a closed form, which is worked out from the lower end so that it stays finite.
    float lowest = min(position.y, hotset_CameraPosition.y) - hotset_FogHeight;
    float densest = hotset_FogDensity * exp(min(-hotset_FogFalloff * lowest, 60.0));
    float rise = max(hotset_FogFalloff * abs(position.y - hotset_CameraPosition.y), 1e-9);
    float meanShare = rise < 1e-2 ? 1.0 - 0.5 * rise : (1.0 - exp(-rise)) / rise;
    return exp(-densest * meanShare * distance(position, hotset_CameraPosition));
#else
    return 1.0;
#endif
}

// Returns what reaches the camera of the light that leaves a point, with the fog's own light added.
vec3 hotset_fogged(vec3 light, vec3 position) {
#ifdef HOTSET_FOG
    return mix(hotset_FogColor, light, hotset_fogTransmittance(position));
#else
    return light;
#endif
}

// This is the inverse of `hotset_fogged`.
vec3 hotset_unfogged(vec3 light, vec3 position) {
#ifdef HOTSET_FOG
    float transmittance = max(hotset_fogTransmittance(position), 1e-3);
    return max(light - hotset_FogColor * (1.0 - transmittance), 0.0) / transmittance;
#else
    return light;
#endif
}
