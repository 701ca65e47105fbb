#pragma once
// The light that arrives from all around: from the scene's environment image, or else from a built-in studio.
// Directions are unit vectors in world space, and the results are linear light.

#include <hotset/lighting.glsl>

#ifdef HOTSET_ENVIRONMENT
// The image is blurred into these two cubes when it loads, as in Karis, "Real Shading in Unreal Engine 4" (2013).
uniform samplerCube hotset_Diffuse;
uniform samplerCube hotset_Specular;

// Returns the light that a white matte surface with this normal reflects.
vec3 hotset_diffuseLight(vec3 normal) {
    return textureLod(hotset_Diffuse, hotset_intoEnvironment(normal), 0.0).rgb * hotset_EnvironmentIntensity;
}

// Returns the light from around a direction, blurred as in a reflection of this roughness.
vec3 hotset_specularLight(vec3 direction, float roughness) {
    // Each mip level is blurred for one roughness, from 0 at level 0 to 1 at level 5. More of them are for low values.
    float level = 5.0 * sqrt(0.25 + 2.0 * roughness) - 2.5;
    return textureLod(hotset_Specular, hotset_intoEnvironment(direction), level).rgb * hotset_EnvironmentIntensity;
}
#else
// The studio is a formula, so it costs nothing to load. It has a pale ceiling, a dark floor and three soft lamps.

// Returns the studio's diffuse light for a normal in the environment's space. It is a linear gradient.
float hotset_studioGradient(vec3 normal) {
    return 0.28 + dot(normal, vec3(-0.05, 0.11, -0.01));
}

vec3 hotset_diffuseLight(vec3 normal) {
    return vec3(hotset_studioGradient(hotset_intoEnvironment(normal))) * hotset_EnvironmentIntensity;
}

vec3 hotset_specularLight(vec3 direction, float roughness) {
    // The three lamps and the ceiling are four cones, which are worked out together in the components of a vec4.
    const mat4x3 coneAxes = mat4x3(
        -0.62, 0.48, 0.62,
        0.87, 0.30, -0.39,
        0.0, 0.97, -0.24,
        0.0, 1.0, 0.0);
    const vec4 coneEdgeCosines = vec4(0.93, 0.95, 0.90, -0.1);
    const vec4 edgeSoftness = vec4(1.0, 1.0, 1.0, 3.0);
    const vec3 lampPowers = vec3(0.13, 0.07, 0.06);
    const vec3 lampSizes = vec3(0.07, 0.05, 0.10);

    vec3 turned = hotset_intoEnvironment(direction);
    float blur = 0.01 + roughness * roughness;
    vec4 inside = clamp((turned * coneAxes - coneEdgeCosines) / (blur * edgeSoftness) + 0.5, 0.0, 1.0);
    vec4 smoothlyInside = inside * inside * (3.0 - 2.0 * inside);
    // Blur spreads a lamp's light over a larger area, which dims it.
    vec3 lampLights = lampPowers / (lampSizes + blur * 0.4);
    float ceilingLight = 0.11 + 0.1 * turned.z;
    float wallLight = 0.15 + 0.07 * turned.y;

    float sharp = wallLight + dot(smoothlyInside, vec4(lampLights, ceilingLight));
    float rough = 1.15 * hotset_studioGradient(turned);
    return vec3(mix(sharp, rough, min(blur, 1.0)) * hotset_EnvironmentIntensity);
}
#endif
