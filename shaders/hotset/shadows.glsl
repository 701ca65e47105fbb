#pragma once
// How much light reaches a point from the sun, a lamp or the sky. Positions and unit normals are in world space.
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
    int cascadeCount = int(hotset_TurnAndShadows.z);
    float texel = hotset_TurnAndShadows.w;
    float lift = hotset_normalOffset(normal, hotset_toSun());

    // Find the UV and depth in the finest cascade that holds the point, with a margin for the filter.
    vec3 inAtlas = vec3(-1.0);
    for (int cascade = 0; cascade < cascadeCount; cascade++) {
        vec3 lifted = position + normal * lift * hotset_CascadeTexels[cascade];
        vec3 inCascade = (hotset_ToCascade[cascade] * vec4(lifted, 1.0)).xyz;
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

#ifdef HOTSET_LAMP_SHADOWS
// An atlas with a row for each lamp that casts shadows. A row holds one map, or the six faces of a cube.
uniform sampler2DShadow hotset_LampMaps;

// Finds the face of a cube that a direction points at, in OpenGL's order: +X, -X, +Y, -Y, +Z, -Z.
// Returns the direction in the view space of that face, which looks along -Z.
vec3 hotset_intoCubeFace(vec3 direction, out float face) {
    vec3 size = abs(direction);
    int axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
    float side = direction[axis] < 0.0 ? -1.0 : 1.0;
    face = float(2 * axis) + 0.5 - 0.5 * side;
    vec2 onFace = axis == 0 ? vec2(-side * direction.z, -direction.y)
        : axis == 1 ? vec2(direction.x, side * direction.z)
        : vec2(side * direction.x, -direction.y);
    return vec3(onFace, -size[axis]);
}

// Returns 1 where a lamp's light arrives and 0 in its shadow.
float hotset_lampShadow(int lamp, vec3 position, vec3 normal, vec3 toLight) {
    vec3 viewpoint = hotset_LampViews[2 * lamp].xyz;
    float row = hotset_LampViews[2 * lamp].w;
    bool isCube = hotset_LampViews[2 * lamp + 1].x > 0.0;
    float texelPerDistance = hotset_LampViews[2 * lamp + 1].y;
    float texelAtLamp = hotset_LampViews[2 * lamp + 1].z;

    vec3 fromLamp = position - viewpoint;
    float texelInWorld = texelPerDistance * length(fromLamp) + texelAtLamp;
    fromLamp += normal * hotset_normalOffset(normal, toLight) * texelInWorld;
    float column = 0.0;
    if (isCube) {
        fromLamp = hotset_intoCubeFace(fromLamp, column);
    }
    vec4 clipPosition = hotset_ToLampMap[lamp] * vec4(fromLamp, 1.0);
    vec3 inMap = clipPosition.xyz / clipPosition.w * 0.5 + 0.5;

    // Average a grid of 2 by 2 comparisons. They are kept off the map's edge, beyond which another map lies.
    vec2 mapSize = hotset_LampTileAndGround.xy;
    float texel = hotset_LampTileAndGround.z;
    float lit = 0.0;
    for (int tap = 0; tap < 4; tap++) {
        vec2 uv = clamp(inMap.xy + (vec2(tap & 1, tap >> 1) - 0.5) * texel, texel, 1.0 - texel);
        vec2 inAtlas = (uv + vec2(column, row)) * mapSize;
        lit += textureLod(hotset_LampMaps, vec3(inAtlas, min(inMap.z, 1.0)), 0.0);
    }
    bool hasNoMapHere = row < 0.0 || clipPosition.w <= 0.0;
    return hasNoMapHere ? 1.0 : lit / 4.0;
}
#else
float hotset_lampShadow(int lamp, vec3 position, vec3 normal, vec3 toLight) {
    return 1.0;
}
#endif

// Returns the linear light that reaches a point from a lamp, shadows aside, and the unit vector towards the lamp.
// The falloffs with range and across the cone are those that glTF's KHR_lights_punctual recommends.
vec3 hotset_lampLight(int lamp, vec3 position, out vec3 toLight) {
    vec3 lampPosition = hotset_Lights[3 * lamp].xyz;
    float inverseRange = hotset_Lights[3 * lamp].w;
    vec3 lampDirection = hotset_Lights[3 * lamp + 1].xyz;
    float coneScale = hotset_Lights[3 * lamp + 1].w;
    vec3 lampColor = hotset_Lights[3 * lamp + 2].rgb;
    float coneOffset = hotset_Lights[3 * lamp + 2].w;

    // A directional light acts as a lamp that is always one unit away.
    bool isDirectional = inverseRange < 0.0;
    toLight = isDirectional ? -lampDirection : lampPosition - position;
    float distanceSquared = max(dot(toLight, toLight), 1e-12);
    toLight *= inversesqrt(distanceSquared);

    float shareOfRangeSquared = distanceSquared * max(inverseRange, 0.0) * inverseRange;
    float rangeFalloff = clamp(1.0 - shareOfRangeSquared * shareOfRangeSquared, 0.0, 1.0);
    float coneFalloff = clamp(dot(lampDirection, -toLight) * coneScale + coneOffset, 0.0, 1.0);
    return lampColor * (rangeFalloff * coneFalloff * coneFalloff / distanceSquared);
}

#ifdef HOTSET_REFINED
// Each step of refinement draws the scene from four directions of the sky. These hold the four depth maps, and the
// light that the surfaces in them bounce downwards.
uniform sampler2DShadow hotset_SkyDepth;
uniform sampler2D hotset_SkyBounce;

// Follows one of this step's rays from a point to the sky. If something is in the way, `blocked` is the sky's light
// that the point loses, and `bounced` is the light that it gets from that occluder. Otherwise both are zero.
// Both are weighted by the ray's solid angle, so that their mean over all steps is an integral over the sky.
void hotset_traceSky(int ray, vec3 position, vec3 normal, out vec3 blocked, out vec3 bounced) {
    float solidAngle = hotset_SkyRayData[2 * ray].w;
    float texelInWorld = hotset_SkyRayData[2 * ray + 1].w;

    float lift = (0.7 + 1.5 * length(cross(normal, hotset_skyRayDirection(ray)))) * texelInWorld;
    vec3 inMap = (hotset_ToSkyMap[ray] * vec4(position + normal * lift, 1.0)).xyz;
    vec2 inAtlas = hotset_intoQuadrant(inMap.xy, ray);
    float hidden = 1.0 - textureLod(hotset_SkyDepth, vec3(inAtlas, min(inMap.z, 1.0)), 0.0);
    float weight = hotset_distanceFromMiddle(inMap.xy) < 0.498 ? hidden * solidAngle : 0.0;

    // With an alpha of 0, the occluder's colour is light of its own. With 1 it is glass, and tints the sky's light.
    vec4 occluder = textureLod(hotset_SkyBounce, inAtlas, 0.0);
    blocked = weight * hotset_skyRayLight(ray);
    bounced = mix(vec3(weight), blocked, occluder.a) * occluder.rgb;
}
#endif
