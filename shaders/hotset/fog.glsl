#pragma once
// Fog whose density falls off exponentially with height. Positions are in world space, and light is linear.

#include <hotset/lighting.glsl>

// The sky and the background count as lying so far off.
const float hotset_HORIZON = 1e9;

// Returns the share of the light from one point that reaches another.
float hotset_fogTransmittanceBetween(vec3 start, vec3 end) {
#ifdef HOTSET_FOG
    // The mean density along the way has a closed form, which is worked out from the lower end so that it stays finite.
    float densest = hotset_FogDensity * exp(min(-hotset_FogFalloff * (min(start.y, end.y) - hotset_FogHeight), 60.0));
    float rise = max(hotset_FogFalloff * abs(end.y - start.y), 1e-9);
    float meanShare = rise < 1e-2 ? 1.0 - 0.5 * rise : (1.0 - exp(-rise)) / rise;
    return exp(-densest * meanShare * distance(start, end));
#else
    return 1.0;
#endif
}

// Returns what reaches one point of the light that leaves another, with the fog's own light added.
vec3 hotset_foggedBetween(vec3 light, vec3 start, vec3 end) {
#ifdef HOTSET_FOG
    return mix(hotset_FogColor, light, hotset_fogTransmittanceBetween(start, end));
#else
    return light;
#endif
}

// These two are the same for the way to the camera.
float hotset_fogTransmittance(vec3 position) {
    return hotset_fogTransmittanceBetween(position, hotset_CameraPosition);
}

vec3 hotset_fogged(vec3 light, vec3 position) {
    return hotset_foggedBetween(light, position, hotset_CameraPosition);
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
