#pragma once
// How much of the sun, a lamp or the sky a point can see. `render/shadows` fits the maps.

#include <hotset/environment.glsl>

#ifdef HOTSET_SHADOWS
uniform sampler2DShadow hotset_ShadowMap;

// 1 in the sun and 0 in shadow. The cascades lie side by side in one map, coarsest first.
float sunShadow(vec3 position, vec3 normal) {
    float texel = hotset_TurnAndShadows.w;
    // Looking up from a little above the surface keeps it from shadowing itself.
    float lift = 1.0 + 2.5 * length(cross(normal, hotset_SunAndLightCount.xyz));
    vec3 spot = vec3(-1.0);
    for (int cascade = 0; cascade < int(hotset_TurnAndShadows.z); cascade++) {
        vec3 seen = (hotset_ToCascade[cascade] * vec4(position + normal * lift * hotset_CascadeTexels[cascade], 1.0)).xyz;
        if (max(abs(seen.x - 0.5), abs(seen.y - 0.5)) < 0.5 - 4.0 * texel) {
            spot = vec3((seen.xy + vec2(cascade & 1, cascade >> 1)) * 0.5, min(seen.z, 1.0));
        }
    }
    float lit = 0.0;
    for (int tap = 0; tap < 9; tap++) {
        vec2 offset = vec2(tap % 3 - 1, tap / 3 - 1) * 0.6 * texel;
        lit += textureLod(hotset_ShadowMap, vec3(spot.xy + offset, spot.z), 0.0);
    }
    return spot.x < 0.0 ? 1.0 : lit / 9.0;
}
#else
float sunShadow(vec3 position, vec3 normal) {
    return 1.0;
}
#endif

#ifdef HOTSET_LAMP_SHADOWS
uniform sampler2DShadow hotset_LampMaps;

// Each lamp has a row of the atlas, with one map or the six faces of a cube.
float hotset_lampShadow(int lamp, vec3 position, vec3 normal, vec3 toLight) {
    vec4 origin = hotset_LampViews[2 * lamp], shape = hotset_LampViews[2 * lamp + 1];
    vec3 way = position - origin.xyz;
    way += normal * (1.0 + 2.5 * length(cross(normal, toLight))) * (shape.y * length(way) + shape.z);
    float face = 0.0;
    if (shape.x > 0.0) {
        vec3 size = abs(way);
        int axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
        float side = way[axis] < 0.0 ? -1.0 : 1.0;
        face = float(2 * axis) + 0.5 - 0.5 * side;
        way = vec3(axis == 0 ? vec2(-side * way.z, -way.y) : axis == 1 ? vec2(way.x, side * way.z) : vec2(side * way.x, -way.y), -size[axis]);
    }
    vec4 clip = hotset_ToLampMap[lamp] * vec4(way, 1.0);
    vec3 seen = clip.xyz / clip.w * 0.5 + 0.5;
    float texel = hotset_LampTileAndGround.z, lit = 0.0;
    for (int tap = 0; tap < 4; tap++) {
        vec2 spot = clamp(seen.xy + (vec2(tap & 1, tap >> 1) - 0.5) * texel, texel, 1.0 - texel);
        lit += textureLod(hotset_LampMaps, vec3((spot + vec2(face, origin.w)) * hotset_LampTileAndGround.xy, min(seen.z, 1.0)), 0.0);
    }
    return origin.w < 0.0 || clip.w <= 0.0 ? 1.0 : lit / 4.0;
}
#else
float hotset_lampShadow(int lamp, vec3 position, vec3 normal, vec3 toLight) {
    return 1.0;
}
#endif

// What reaches a point from one of the lights, shadows aside.
vec3 hotset_lampLight(int lamp, vec3 position, out vec3 toLight) {
    vec4 place = hotset_Lights[3 * lamp], aim = hotset_Lights[3 * lamp + 1], color = hotset_Lights[3 * lamp + 2];
    toLight = place.w < 0.0 ? -aim.xyz : place.xyz - position;
    float squared = max(dot(toLight, toLight), 1e-12);
    float reach = squared * max(place.w, 0.0) * place.w;
    toLight *= inversesqrt(squared);
    float cone = clamp(dot(aim.xyz, -toLight) * aim.w + color.w, 0.0, 1.0);
    return color.rgb * (clamp(1.0 - reach * reach, 0.0, 1.0) * cone * cone / squared);
}

#ifdef HOTSET_REFINED
uniform sampler2DShadow hotset_SkyDepth;
uniform sampler2D hotset_SkyBounce;

// Along one of this step's rays: the sky's light that something blocks, and the light that it sends in its place.
// Both are weighted by the ray's solid angle, so that their mean over all steps is an integral.
void hotset_traceSky(int ray, vec3 position, vec3 normal, out vec3 blocked, out vec3 bounced) {
    vec4 way = hotset_SkyRayData[2 * ray];
    float lift = (0.7 + 1.5 * length(cross(normal, way.xyz))) * hotset_SkyRayData[2 * ray + 1].w;
    vec3 seen = (hotset_ToSkyMap[ray] * vec4(position + normal * lift, 1.0)).xyz;
    vec2 spot = (seen.xy + vec2(ray & 1, ray >> 1)) * 0.5;
    float hidden = 1.0 - textureLod(hotset_SkyDepth, vec3(spot, min(seen.z, 1.0)), 0.0);
    float weight = max(abs(seen.x - 0.5), abs(seen.y - 0.5)) < 0.498 ? hidden * way.w : 0.0;
    // Its alpha is how much of the sky's light it lets through.
    vec4 occluder = textureLod(hotset_SkyBounce, spot, 0.0);
    blocked = weight * hotset_skyRayLight(ray);
    bounced = mix(vec3(weight), blocked, occluder.a) * occluder.rgb;
}
#endif
