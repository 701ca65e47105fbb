#pragma once
// How much light reaches a point from the sun or the sky. Positions and unit normals are in world space.
//
// A shadow map holds the depth of the scene as the light sees it: Williams, "Casting Curved Shadows on Curved Surfaces"
// (1978). Edges are softened by averaging several comparisons (percentage-closer filtering): Reeves, Salesin and Cook,
// "Rendering Antialiased Shadows with Depth Maps" (1987).

#include <hotset/environment.glsl>

// Returns how many texels to lift a point along its normal before it is looked up, so that a surface does not shadow
// itself. The more the light grazes the surface, the more is needed.
float hotset_normalOffset(vec3 normal, vec3 toLight) {
    float sine = length(cross(normal, toLight));
    return 1.0 + 2.5 * sine;
}

// Returns how far a UV is from the middle of its map, along the axis on which that is more. The edge is at 0.5.
float hotset_distanceFromMiddle(vec2 uv) {
    return max(abs(uv.x - 0.5), abs(uv.y - 0.5));
}

// Converts a UV in one of four maps to a UV in the texture that holds them two by two.
vec2 hotset_intoQuadrant(vec2 uv, int quadrant) {
    return (uv + vec2(quadrant & 1, quadrant >> 1)) * 0.5;
}

#ifdef HOTSET_SHADOWS
// The sun's cascades, coarsest first. Each is a shadow map, and the finer ones cover less around the camera.
uniform sampler2DShadow hotset_ShadowMap;

// Returns 1 in the sun and 0 in shadow.
float sunShadow(vec3 position, vec3 normal) {
    int cascadeCount = hotset_CascadeCount;
    float texel = hotset_CascadeTexelShare;
    float lift = hotset_normalOffset(normal, hotset_ToSun);

    // Find the UV and depth in the finest cascade that holds the point, with a margin for the filter.
    vec3 inAtlas = vec3(-1.0);
    for (int cascade = 0; cascade < cascadeCount; cascade++) {
        vec3 lifted = position + normal * lift * hotset_CascadeTexelSizes[cascade];
        vec3 inCascade = (hotset_CascadeFromWorld[cascade] * vec4(lifted, 1.0)).xyz;
        if (hotset_distanceFromMiddle(inCascade.xy) < 0.5 - 4.0 * texel) {
            inAtlas = vec3(hotset_intoQuadrant(inCascade.xy, cascade), min(inCascade.z, 1.0));
        }
    }

    // Average a grid of 3 by 3 comparisons.
    float lit = 0.0;
    for (int tap = 0; tap < 9; tap++) {
        vec2 offset = vec2(tap % 3 - 1, tap / 3 - 1) * 0.6 * texel;
        lit += textureLod(hotset_ShadowMap, vec3(inAtlas.xy + offset, inAtlas.z), 0.0);
    }
    bool isOutsideAllCascades = inAtlas.x < 0.0;
    return isOutsideAllCascades ? 1.0 : lit / 9.0;
}
#else
float sunShadow(vec3 position, vec3 normal) {
    return 1.0;
}
#endif

#ifdef HOTSET_REFINED
// Each step of refinement draws the scene from four directions of the sky. These hold the four depth maps, and the
// light that the surfaces in them bounce downwards.
uniform sampler2DShadow hotset_SkyDepth;
uniform sampler2D hotset_SkyBounce;

// Follows one of this step's rays from a point to the sky. If something is in the way, `blocked` is the sky's light
// that the point loses, and `bounced` is the light that it gets from that occluder. Otherwise both are zero.
// Both are weighted by the ray's solid angle, so that their mean over all steps is an integral over the sky.
void hotset_traceSky(int ray, vec3 position, vec3 normal, out vec3 blocked, out vec3 bounced) {
    float solidAngle = hotset_SkyRayDirections[ray].w;
    float texelInWorld = hotset_SkyRayLights[ray].w;

    float lift = (0.7 + 1.5 * length(cross(normal, hotset_SkyRayDirections[ray].xyz))) * texelInWorld;
    vec3 inMap = (hotset_SkyMapFromWorld[ray] * vec4(position + normal * lift, 1.0)).xyz;
    vec2 inAtlas = hotset_intoQuadrant(inMap.xy, ray);
    float hidden = 1.0 - textureLod(hotset_SkyDepth, vec3(inAtlas, min(inMap.z, 1.0)), 0.0);
    float weight = hotset_distanceFromMiddle(inMap.xy) < 0.498 ? hidden * solidAngle : 0.0;

    // With an alpha of 0, the occluder's colour is light of its own. With 1 it is glass, and tints the sky's light.
    vec4 occluder = textureLod(hotset_SkyBounce, inAtlas, 0.0);
    blocked = weight * hotset_skyRayLight(ray);
    bounced = mix(vec3(weight), blocked, occluder.a) * occluder.rgb;
}
#endif
