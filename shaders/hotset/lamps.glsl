#pragma once
// The lights besides the sun: which of them reach a point, and how much of each one's light arrives there.
//
// An octree divides the world until few lamps end inside each cell, and each leaf lists the lamps that reach into it.
// So a point pays only for the lamps near it, from whatever view it is seen. This is clustered shading with cells in
// world space: Olsson, Billeter and Assarsson, "Clustered Deferred and Forward Shading" (2012).

#include <hotset/shadows.glsl>

// The lamps that may reach a point, as a range of the words of `hotset_Lamps`.
struct hotset_LampList {
    int start;
    int count;
};

#ifdef HOTSET_LIGHTS
// The lamps, their shadows, the nodes of the octree and the lists of its leaves. `lamps/buffer.rs` fills it.
uniform usamplerBuffer hotset_Lamps;

hotset_LampList hotset_lampsAt(vec3 position) {
    // The first node lists the lamps that reach outside the octree, and the second is its root.
    vec3 inCell = (position - hotset_LampTreeCorner) / hotset_LampTreeSide;
    bool isInside = all(greaterThanEqual(inCell, vec3(0.0))) && all(lessThan(inCell, vec3(1.0)));
    uvec4 node = texelFetch(hotset_Lamps, hotset_FirstLampNode + int(isInside));

    // A node has its list in x and y. In z it has the texel of its first child, or 0 if it is a leaf.
    while (node.z != 0u) {
        vec3 octant = step(0.5, inCell);
        inCell = 2.0 * inCell - octant;
        node = texelFetch(hotset_Lamps, int(node.z) + int(dot(octant, vec3(1.0, 2.0, 4.0))));
    }
    return hotset_LampList(int(node.x), int(node.y));
}

hotset_Lamp hotset_lampIn(hotset_LampList list, int index) {
    int word = list.start + index;
    return hotset_readLamp(hotset_Lamps, 0, int(texelFetch(hotset_Lamps, word >> 2)[word & 3]));
}
#endif

// Returns the linear light that reaches a point from a lamp, shadows aside, and the unit vector towards the lamp.
// The falloffs with range and across the cone are those that glTF's KHR_lights_punctual recommends.
vec3 hotset_lampLight(hotset_Lamp lamp, vec3 position, out vec3 toLight) {
    // A directional light acts as a lamp that is always one unit away.
    toLight = lamp.kind == hotset_DIRECTIONAL_LAMP ? -lamp.direction : lamp.position - position;
    float distanceSquared = max(dot(toLight, toLight), 1e-12);
    toLight *= inversesqrt(distanceSquared);

    float shareOfRangeSquared = distanceSquared * lamp.inverseRange * lamp.inverseRange;
    float falloff = clamp(1.0 - shareOfRangeSquared * shareOfRangeSquared, 0.0, 1.0) / distanceSquared;
    if (lamp.kind == hotset_SPOT_LAMP) {
        float inCone = clamp(dot(lamp.direction, -toLight) * lamp.coneScale + lamp.coneOffset, 0.0, 1.0);
        falloff *= inCone * inCone;
    }
    return lamp.light * falloff;
}

#ifdef HOTSET_LAMP_SHADOWS
// The atlas of the lamps' shadow maps.
uniform sampler2DShadow hotset_LampMaps;

// Finds the face of a cube that a direction points at. Returns the direction in the view space of that face, which
// looks along -Z. `tile` is where the face's map lies: the axis gives its column, and the negative sides are above.
vec3 hotset_intoCubeFace(vec3 direction, out vec2 tile) {
    vec3 size = abs(direction);
    int axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
    float side = direction[axis] < 0.0 ? -1.0 : 1.0;
    tile = vec2(axis, 0.5 - 0.5 * side);
    vec2 onFace = axis == 0 ? vec2(-side * direction.z, -direction.y)
        : axis == 1 ? vec2(direction.x, side * direction.z)
        : vec2(side * direction.x, -direction.y);
    return vec3(onFace, -size[axis]);
}

vec3 hotset_rotated(vec4 quaternion, vec3 vector) {
    return vector + 2.0 * cross(quaternion.xyz, cross(quaternion.xyz, vector) + quaternion.w * vector);
}

// Returns 1 where a lamp's light arrives and 0 in its shadow.
float hotset_lampShadow(hotset_Lamp lamp, vec3 position, vec3 normal, vec3 toLight) {
    if (lamp.shadow < 0) {
        return 1.0;
    }
    hotset_LampShadow shadow = hotset_readLampShadow(hotset_Lamps, hotset_FirstLampShadow, lamp.shadow);
    bool isOrthographic = shadow.isOrthographic != 0;

    vec3 fromLamp = position - shadow.origin;
    float stepInWorld = shadow.filterStepInWorld * (isOrthographic ? 1.0 : length(fromLamp));
    fromLamp += normal * hotset_normalOffset(normal, toLight) * stepInWorld;
    vec2 tile = vec2(0.0);
    vec3 inView = shadow.isCube != 0 ? hotset_intoCubeFace(fromLamp, tile)
        : hotset_rotated(shadow.viewFromWorld, fromLamp);
    float clipW = isOrthographic ? 1.0 : -inView.z;
    vec3 inClipSpace = vec3(inView.xy * shadow.projectionScale, inView.z * shadow.depthScale + shadow.depthOffset);
    vec3 inMap = inClipSpace / clipW * 0.5 + 0.5;

    // Average a grid of 2 by 2 comparisons. They are kept off the map's edge, beyond which another map lies.
    float lit = 0.0;
    for (int tap = 0; tap < 4; tap++) {
        vec2 offset = (vec2(tap & 1, tap >> 1) - 0.5) * shadow.filterStep;
        vec2 uv = clamp(inMap.xy + offset, shadow.filterStep, 1.0 - shadow.filterStep);
        vec2 inAtlas = shadow.atlasCorner + (uv + tile) * shadow.atlasSize;
        lit += textureLod(hotset_LampMaps, vec3(inAtlas, min(inMap.z, 1.0)), 0.0);
    }
    return clipW <= 0.0 ? 1.0 : mix(1.0, lit / 4.0, shadow.strength);
}
#else
float hotset_lampShadow(hotset_Lamp lamp, vec3 position, vec3 normal, vec3 toLight) {
    return 1.0;
}
#endif
