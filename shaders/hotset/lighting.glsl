#pragma once
// The scene's lights, as the renderer hands them over. All positions and directions are in world space.

#include <hotset/color.glsl>
#include <hotset/tonemap.glsl>
// This file is generated from `shader_layouts.rs`, which explains each value. It declares the uniform block with
// `hotset_ToSun` and its like, and the structs of the lamps.
#include <hotset/layouts.glsl>

// Light is clamped to this before it is stored, since half floats end at 65504.
const float hotset_BRIGHTEST_STORED = 6e4;

// Turns a direction from world space into the space of the environment, which the scene may rotate about Y.
vec3 hotset_intoEnvironment(vec3 direction) {
    float cosine = hotset_EnvironmentTurn.x;
    float sine = hotset_EnvironmentTurn.y;
    return vec3(cosine * direction.x - sine * direction.z, direction.y, sine * direction.x + cosine * direction.z);
}

// Converts linear light to what the screen shows, by applying the scene's exposure, its tone mapping and sRGB.
vec3 toScreen(vec3 light) {
    return linearToSrgb(hotset_tonemap(light * hotset_ExposureFactor));
}

// The factor for the linear light that the target holds, or 0 if it holds colours for the screen.
uniform float hotset_LinearGain;

// Converts linear light to what the target of this pass holds.
vec3 hotset_forTarget(vec3 light) {
    if (hotset_LinearGain > 0.0) {
        return clamp(light * hotset_LinearGain, -hotset_BRIGHTEST_STORED, hotset_BRIGHTEST_STORED);
    }
    return toScreen(light);
}

// Replaces a value that has a NaN by zero.
// Use it on what is later averaged, since a NaN would spread to its neighbours.
vec4 hotset_withoutNan(vec4 value) {
    return any(isnan(value)) ? vec4(0.0) : value;
}
