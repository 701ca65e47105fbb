#pragma once
// How much light reaches a point from the sun. Positions and unit normals are in world space.
//
// A shadow map holds the depth of the scene as the light sees it: Williams, "Casting Curved Shadows on Curved Surfaces"
// (1978). Edges are softened by averaging several comparisons (percentage-closer filtering): Reeves, Salesin and Cook,
// "Rendering Antialiased Shadows with Depth Maps" (1987). For a light that has a size, a search of the map first finds
// how far off the blockers are, which gives the filter's width: Fernando, "Percentage-Closer Soft Shadows" (2005).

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

#ifdef HOTSET_SIZED_LIGHTS
const int hotset_SEARCH_TAPS = 20;
const int hotset_FILTER_TAPS = 40;

// Returns a matrix that takes a point of a disc which faces the light to where that point's shadow falls on the plane
// of a surface. Reading a map along that plane keeps a wide filter from finding the surface itself.
mat2x3 hotset_discOnSurface(vec3 normal, vec3 toLight) {
    vec3 across = normalize(cross(toLight, abs(toLight.y) < 0.9 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0)));
    mat2x3 disc = mat2x3(across, cross(toLight, across));
    return disc - outerProduct(toLight, normal * disc / max(dot(normal, toLight), 0.15));
}

// Returns a tap's direction from the middle of a disc. Each is turned from the last by the golden angle.
vec2 hotset_tapDirection(int tap) {
    return vec2(cos(float(tap) * 2.39996323), sin(float(tap) * 2.39996323));
}

// The taps of a search are denser in the middle, so that a thin blocker close by is found.
vec2 hotset_searchTap(int tap) {
    return hotset_tapDirection(tap) * float(tap) / float(hotset_SEARCH_TAPS - 1);
}

// The taps of a filter cover the unit disc evenly.
vec2 hotset_filterTap(int tap) {
    return hotset_tapDirection(tap) * sqrt((float(tap) + 0.5) / float(hotset_FILTER_TAPS));
}
#endif

#ifdef HOTSET_SHADOWS
// The sun's cascades, coarsest first, in rows of two. Each is a shadow map, and the finer ones cover less.
uniform sampler2DShadow hotset_ShadowMap;

// Returns a position's UV and depth in a cascade, after lifting it off its surface.
vec3 hotset_inCascade(int cascade, vec3 position, vec3 normal) {
    vec3 lifted = position + normal * hotset_normalOffset(normal, hotset_ToSun) * hotset_CascadeScales[cascade].x;
    vec3 inCascade = (hotset_CascadeFromWorld[cascade] * vec4(lifted, 1.0)).xyz;
    return vec3(inCascade.xy, min(inCascade.z, 1.0));
}

// Returns the finest cascade that holds a disc around a position, with a margin for the filter, or else -1.
int hotset_finestCascade(vec3 position, vec3 normal, float radius) {
    int finest = -1;
    for (int cascade = 0; cascade < hotset_CascadeCount; cascade++) {
        float margin = (4.0 + radius / hotset_CascadeScales[cascade].x) * hotset_CascadeTexelShare;
        if (hotset_distanceFromMiddle(hotset_inCascade(cascade, position, normal).xy) < 0.5 - margin) {
            finest = cascade;
        }
    }
    return finest;
}

// Converts a UV in a cascade to a UV in the atlas.
vec2 hotset_inSunAtlas(int cascade, vec2 uv) {
    vec2 inside = clamp(uv, hotset_CascadeTexelShare, 1.0 - hotset_CascadeTexelShare);
    return (inside + vec2(cascade & 1, cascade >> 1)) / vec2(2, max((hotset_CascadeCount + 1) >> 1, 2));
}

float hotset_compareWithCascade(int cascade, vec3 inCascade) {
    return textureLod(hotset_ShadowMap, vec3(hotset_inSunAtlas(cascade, inCascade.xy), inCascade.z), 0.0);
}

#ifdef HOTSET_SIZED_LIGHTS
// The same atlas, read without comparing.
uniform sampler2D hotset_ShadowDepths;

float hotset_softSunShadow(vec3 position, vec3 normal) {
    mat2x3 disc = hotset_discOnSurface(normal, hotset_ToSun);
    // The search reaches blockers as far off as the scene's radius, or as the point is from the camera if that is less.
    float searchRadius = hotset_SunRadius * min(hotset_SceneRadius, 2.0 * distance(position, hotset_CameraPosition));
    int cascade = max(hotset_finestCascade(position, normal, searchRadius), 0);
    // The sum of the distances to the blockers, and their number.
    vec2 gapSum = vec2(0.0);
    for (int tap = 0; tap < hotset_SEARCH_TAPS; tap++) {
        vec2 offset = hotset_searchTap(tap) * searchRadius;
        vec3 inCascade = hotset_inCascade(cascade, position + disc * offset, normal);
        float depth = textureLod(hotset_ShadowDepths, hotset_inSunAtlas(cascade, inCascade.xy), 0.0).r;
        float gap = (inCascade.z - depth) * hotset_CascadeScales[cascade].y;
        // A blocker counts only if it hides a part of the sun from here.
        gapSum += gap * hotset_SunRadius > 0.5 * length(offset) ? vec2(gap, 1.0) : vec2(0.0);
    }
    float penumbra = min(hotset_SunRadius * gapSum.x / max(gapSum.y, 1.0), searchRadius);

    cascade = max(hotset_finestCascade(position, normal, penumbra), 0);
    penumbra = max(penumbra, 1.5 * hotset_CascadeScales[cascade].x);
    float lit = 0.0;
    for (int tap = 0; tap < hotset_FILTER_TAPS; tap++) {
        vec3 tapPosition = position + disc * hotset_filterTap(tap) * penumbra;
        lit += hotset_compareWithCascade(cascade, hotset_inCascade(cascade, tapPosition, normal));
    }
    return lit / float(hotset_FILTER_TAPS);
}
#endif

// Returns 1 in the sun and 0 in shadow.
float sunShadow(vec3 position, vec3 normal) {
    int cascade = hotset_finestCascade(position, normal, 0.0);
    if (cascade < 0) {
        return 1.0;
    }
#ifdef HOTSET_SIZED_LIGHTS
    if (hotset_SunRadius > 0.0) {
        return hotset_softSunShadow(position, normal);
    }
#endif
    // Average a grid of 3 by 3 comparisons.
    vec3 inCascade = hotset_inCascade(cascade, position, normal);
    float lit = 0.0;
    for (int tap = 0; tap < 9; tap++) {
        vec2 offset = vec2(tap % 3 - 1, tap / 3 - 1) * 1.2 * hotset_CascadeTexelShare;
        lit += hotset_compareWithCascade(cascade, inCascade + vec3(offset, 0.0));
    }
    return lit / 9.0;
}
#else
float sunShadow(vec3 position, vec3 normal) {
    return 1.0;
}
#endif
