#pragma once
// The scene's lights, as the renderer hands them over. All positions and directions are in world space.

#include <hotset/color.glsl>
#include <hotset/tonemap.glsl>

// The renderer's `lighting.rs` has the same layout. Values are packed in fours, since std140 would pad them anyway.
layout(std140) uniform HotsetLighting {
    // xyz: the eye's position. w: the exposure, as a factor.
    vec4 hotset_EyeAndExposure;
    // xyz: the unit vector towards the sun. w: the number of lamps.
    vec4 hotset_SunAndLightCount;
    // rgb: the sun's linear colour times its intensity. w: the environment's intensity.
    vec4 hotset_SunColorAndAmbience;
    // xy: the cosine and sine of the environment's rotation. z: the number of shadow cascades.
    // w: the size of a texel in a cascade's UVs.
    vec4 hotset_TurnAndShadows;
    // Each matrix takes a position to a cascade's UV and depth.
    mat4 hotset_ToCascade[4];
    // The size of a texel in world units, for each cascade.
    vec4 hotset_CascadeTexels;
    // Each lamp has three entries:
    //   0  xyz: its position.       w: 1 / range, which is 0 for no limit and -1 for a directional light.
    //   1  xyz: where it points.    w: the scale of its cone's falloff.
    //   2  rgb: its linear colour.  w: the offset of its cone's falloff.
    vec4 hotset_Lights[48];
    // Each lamp's shadow has two entries:
    //   0  xyz: where its maps are seen from. w: its row in the atlas, or -1 if it casts no shadow.
    //   1  x: 1 if it has the six maps of a cube. y, z: a texel is y * distance + z world units wide.
    vec4 hotset_LampViews[32];
    // Each matrix takes an offset from a lamp to the clip space of its shadow map.
    mat4 hotset_ToLampMap[16];
    // xy: the size of one map in the atlas's UVs. z: the size of a texel in a map's UVs. w: the ground's height.
    vec4 hotset_LampTileAndGround;
    // Each of the four rays that a step of refinement sends to the sky has two entries:
    //   0  xyz: its direction.           w: the solid angle that it stands for.
    //   1  rgb: the sky's light there.   w: the size of a texel of its depth map, in world units.
    vec4 hotset_SkyRayData[8];
    // Each matrix takes a position to the UV and depth of a ray's depth map.
    mat4 hotset_ToSkyMap[4];
};

const int hotset_SKY_RAY_COUNT = 4;

// Light is clamped to this before it is stored, since half floats end at 65504.
const float hotset_BRIGHTEST_STORED = 6e4;

vec3 hotset_eyePosition() {
    return hotset_EyeAndExposure.xyz;
}

float hotset_exposure() {
    return hotset_EyeAndExposure.w;
}

vec3 hotset_toSun() {
    return hotset_SunAndLightCount.xyz;
}

vec3 hotset_sunLight() {
    return hotset_SunColorAndAmbience.rgb;
}

float hotset_environmentIntensity() {
    return hotset_SunColorAndAmbience.w;
}

int hotset_lampCount() {
    return int(hotset_SunAndLightCount.w);
}

vec3 hotset_skyRayDirection(int ray) {
    return hotset_SkyRayData[2 * ray].xyz;
}

// Turns a direction from world space into the space of the environment, which the scene may rotate about Y.
vec3 hotset_intoEnvironment(vec3 direction) {
    float cosine = hotset_TurnAndShadows.x;
    float sine = hotset_TurnAndShadows.y;
    return vec3(cosine * direction.x - sine * direction.z, direction.y, sine * direction.x + cosine * direction.z);
}

// Converts linear light to what the screen shows, by applying the scene's exposure, its tone mapping and sRGB.
vec3 toScreen(vec3 light) {
    return linearToSrgb(hotset_tonemap(light * hotset_exposure()));
}

// Replaces a value that has a NaN by zero.
// Use it on what is later averaged, since a NaN would spread to its neighbours.
vec4 hotset_withoutNan(vec4 value) {
    return any(isnan(value)) ? vec4(0.0) : value;
}
