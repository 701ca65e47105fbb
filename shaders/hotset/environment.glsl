#pragma once
// The light from all around, by direction in the world. `format/image/environment` makes the two cubes.

#include <hotset/lighting.glsl>

#ifdef HOTSET_ENVIRONMENT
uniform samplerCube hotset_Diffuse;
uniform samplerCube hotset_Specular;

vec3 hotset_diffuseLight(vec3 normal) {
    return textureLod(hotset_Diffuse, hotset_intoEnvironment(normal), 0.0).rgb * hotset_SunColorAndAmbience.w;
}

vec3 hotset_specularLight(vec3 direction, float roughness) {
    float level = 5.0 * sqrt(0.25 + 2.0 * roughness) - 2.5;
    return textureLod(hotset_Specular, hotset_intoEnvironment(direction), level).rgb * hotset_SunColorAndAmbience.w;
}

vec3 hotset_skyRayLight(int ray) {
    return hotset_SkyRayData[2 * ray + 1].rgb * hotset_SunColorAndAmbience.w;
}
#else
// The studio is a formula, so it costs nothing to load: a pale ceiling, a dark floor and three soft lamps.
vec3 hotset_diffuseLight(vec3 normal) {
    return vec3(0.28 + dot(hotset_intoEnvironment(normal), vec3(-0.05, 0.11, -0.01))) * hotset_SunColorAndAmbience.w;
}

vec3 hotset_specularLight(vec3 direction, float roughness) {
    vec3 turned = hotset_intoEnvironment(direction);
    float blur = 0.01 + roughness * roughness;
    vec4 towards = turned * mat4x3(-0.62, 0.48, 0.62, 0.87, 0.30, -0.39, 0.0, 0.97, -0.24, 0.0, 1.0, 0.0);
    vec4 inside = clamp((towards - vec4(0.93, 0.95, 0.90, -0.1)) / (blur * vec4(1.0, 1.0, 1.0, 3.0)) + 0.5, 0.0, 1.0);
    vec3 lamps = vec3(0.13, 0.07, 0.06) / (vec3(0.07, 0.05, 0.10) + blur * 0.4);
    float sharp = 0.15 + 0.07 * turned.y + dot(inside * inside * (3.0 - 2.0 * inside), vec4(lamps, 0.11 + 0.1 * turned.z));
    float rough = 1.15 * (0.28 + dot(turned, vec3(-0.05, 0.11, -0.01)));
    return vec3(mix(sharp, rough, min(blur, 1.0)) * hotset_SunColorAndAmbience.w);
}

// A matte surface evens out a linear sky to two thirds of its slope.
vec3 hotset_skyRayLight(int ray) {
    return hotset_diffuseLight(1.5 * hotset_SkyRayData[2 * ray].xyz);
}
#endif
