#pragma once
// The scene's light, as the renderer hands it to `pbr.glsl`. `render/lighting.rs` has the same layout.

#include <hotset/color.glsl>
#include <hotset/tonemap.glsl>

layout(std140) uniform HotsetLighting {
    vec4 hotset_EyeAndExposure;
    vec4 hotset_SunAndLightCount;
    vec4 hotset_SunColorAndAmbience;
    // The cosine and sine of the environment's rotation, the number of shadow cascades, and a shadow texel's size.
    vec4 hotset_TurnAndShadows;
    mat4 hotset_ToCascade[4];
    // A shadow texel's size in the world, for each cascade.
    vec4 hotset_CascadeTexels;
    // Three for each: position and 1 / range (below 0 if parallel); direction and cone scale; colour and cone offset.
    vec4 hotset_Lights[48];
    // Two for each light. Where its shadows are seen from, and their row in the atlas or -1. Whether they are a cube,
    // and a texel's size in the world: for each unit of distance, and at none.
    vec4 hotset_LampViews[32];
    mat4 hotset_ToLampMap[16];
    // The share of the atlas that one map takes, across and up; the size of a texel in a map; the ground's height.
    vec4 hotset_LampTileAndGround;
    // Two for each of this step's rays to the sky: its direction and solid angle; its light, and a texel's size.
    vec4 hotset_SkyRayData[8];
    mat4 hotset_ToSkyMap[4];
};

vec3 hotset_intoEnvironment(vec3 direction) {
    vec2 turn = hotset_TurnAndShadows.xy;
    return vec3(turn.x * direction.x - turn.y * direction.z, direction.y, turn.y * direction.x + turn.x * direction.z);
}

// From linear light to what the screen shows: the scene's exposure, tone mapping and sRGB.
vec3 toScreen(vec3 light) {
    return linearToSrgb(hotset_tonemap(light * hotset_EyeAndExposure.w));
}

// For what is averaged with its neighbours, to which a NaN would spread.
vec4 hotset_withoutNan(vec4 value) {
    return any(isnan(value)) ? vec4(0.0) : value;
}
