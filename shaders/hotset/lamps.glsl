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

// The light that reaches a point from one source, shadows aside.
struct hotset_Incident {
    // The linear light on a surface that faces it.
    vec3 light;
    // The unit vector towards it.
    vec3 toLight;
    // About half the angle that the source fills, in radians.
    float spread;
};

#ifdef HOTSET_SIZED_LIGHTS
// Returns one edge's term in Lambert's formula for the light from a polygon: its angle times the normal of its plane.
vec3 hotset_edgeIntegral(vec3 start, vec3 end) {
    vec3 perpendicular = cross(start, end - start);
    float sine = length(perpendicular);
    return sine > 0.0 ? 0.5 * perpendicular * atan(sine, dot(start, end)) / sine : vec3(0.0);
}

vec3 hotset_halfHeight(hotset_Lamp lamp) {
    return normalize(cross(lamp.halfWidth, lamp.direction)) * lamp.halfHeight;
}

// Returns the vector irradiance from an area light of radiance 1. What lies below the plane of `normal` is cut off.
vec3 hotset_rectangleIrradiance(hotset_Lamp lamp, vec3 position, vec3 normal) {
    vec3 middle = lamp.position - position;
    vec3 right = lamp.halfWidth;
    vec3 up = hotset_halfHeight(lamp);
    vec3 corners[4] = vec3[](middle - right - up, middle + right - up, middle + right + up, middle - right + up);
    vec3 sum = vec3(0.0);
    vec3 setting = vec3(0.0);
    vec3 rising = vec3(0.0);
    for (int corner = 0; corner < 4; corner++) {
        vec3 start = corners[corner];
        vec3 end = corners[(corner + 1) & 3];
        float startHeight = dot(start, normal);
        float endHeight = dot(end, normal);
        if (startHeight >= 0.0 && endHeight < 0.0) {
            setting = mix(start, end, startHeight / (startHeight - endHeight));
            end = setting;
        } else if (startHeight < 0.0 && endHeight >= 0.0) {
            rising = mix(start, end, startHeight / (startHeight - endHeight));
            start = rising;
        }
        sum += max(startHeight, endHeight) >= 0.0 ? hotset_edgeIntegral(start, end) : vec3(0.0);
    }
    sum += hotset_edgeIntegral(setting, rising);
    return dot(middle, lamp.direction) < 0.0 ? sum : vec3(0.0);
}

// Returns the unit vector to the point of a disc that lies nearest to a mirrored ray. Shading that one point with a
// lobe that is widened by the source's size gives its highlight: Karis, "Real Shading in Unreal Engine 4" (2013).
vec3 hotset_nearestOnDisc(hotset_Incident incident, vec3 mirrored) {
    vec3 aside = mirrored - incident.toLight;
    return normalize(incident.toLight + aside * min(incident.spread / max(length(aside), 1e-9), 1.0));
}

// The same for any lamp.
vec3 hotset_nearestOnLamp(hotset_Lamp lamp, hotset_Incident incident, vec3 position, vec3 mirrored) {
    if (lamp.kind != hotset_AREA_LAMP) {
        return hotset_nearestOnDisc(incident, mirrored);
    }
    vec3 middle = lamp.position - position;
    vec3 onPlane = mirrored * dot(middle, lamp.direction) / min(dot(mirrored, lamp.direction), -0.05) - middle;
    mat2x3 axes = mat2x3(lamp.halfWidth, hotset_halfHeight(lamp));
    vec2 onRectangle = onPlane * axes / vec2(dot(axes[0], axes[0]), dot(axes[1], axes[1]));
    return normalize(middle + axes * clamp(onRectangle, -1.0, 1.0));
}
#endif

// Returns the vector from a point to a lamp. A directional light acts as a lamp that is always one unit away.
vec3 hotset_toLamp(hotset_Lamp lamp, vec3 position) {
    return lamp.kind == hotset_DIRECTIONAL_LAMP ? -lamp.direction : lamp.position - position;
}

// Returns the share of a lamp's light that its range leaves. This and the falloff across a spot's cone are those that
// glTF's KHR_lights_punctual recommends.
float hotset_rangeFalloff(hotset_Lamp lamp, float distanceSquared) {
    float shareOfRangeSquared = distanceSquared * lamp.inverseRange * lamp.inverseRange;
    return clamp(1.0 - shareOfRangeSquared * shareOfRangeSquared, 0.0, 1.0);
}

// Returns a lamp's light at a point, as if it all came from the lamp's middle.
hotset_Incident hotset_pointLight(hotset_Lamp lamp, vec3 position) {
    vec3 toLight = hotset_toLamp(lamp, position);
    float distanceSquared = max(dot(toLight, toLight), 1e-12);
    toLight *= inversesqrt(distanceSquared);
    float falloff = hotset_rangeFalloff(lamp, distanceSquared);
    if (lamp.kind == hotset_SPOT_LAMP) {
        float inCone = clamp(dot(lamp.direction, -toLight) * lamp.coneScale + lamp.coneOffset, 0.0, 1.0);
        falloff *= inCone * inCone;
    }
    // Inside a bulb, the light grows no further.
    distanceSquared = max(distanceSquared, lamp.radius * lamp.radius);
    return hotset_Incident(lamp.light * falloff / distanceSquared, toLight, lamp.radius * inversesqrt(distanceSquared));
}

// Returns a lamp's light at a point of a surface. With a `normal` of zero, light from behind the surface counts too.
hotset_Incident hotset_lampLight(hotset_Lamp lamp, vec3 position, vec3 normal) {
#ifdef HOTSET_SIZED_LIGHTS
    if (lamp.kind == hotset_AREA_LAMP) {
        const float halfTurn = 3.14159265;
        vec3 toMiddle = lamp.position - position;
        vec3 irradiance = hotset_rectangleIrradiance(lamp, position, normal);
        float solidAngle = length(irradiance);
        float area = halfTurn * lamp.radius * lamp.radius;
        vec3 light = lamp.light * hotset_rangeFalloff(lamp, dot(toMiddle, toMiddle)) * solidAngle / area;
        vec3 toLight = solidAngle > 0.0 ? irradiance / solidAngle : -lamp.direction;
        return hotset_Incident(light, toLight, sqrt(solidAngle / halfTurn));
    }
#endif
    return hotset_pointLight(lamp, position);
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

// A point as one of a lamp's maps sees it.
struct hotset_MapPoint {
    // The UV and the depth in that map.
    vec3 inMap;
    // The map's place among those of a cube.
    vec2 tile;
    // The distance along the map's view, or 1 if that is orthographic.
    float clipW;
};

hotset_MapPoint hotset_intoLampMap(hotset_LampShadow shadow, vec3 fromLamp) {
    vec2 tile = vec2(0.0);
    vec3 inView = shadow.isCube != 0 ? hotset_intoCubeFace(fromLamp, tile)
        : hotset_rotated(shadow.viewFromWorld, fromLamp);
    float clipW = shadow.isOrthographic != 0 ? 1.0 : -inView.z;
    vec3 inClipSpace = vec3(inView.xy * shadow.projectionScale, inView.z * shadow.depthScale + shadow.depthOffset);
    return hotset_MapPoint(inClipSpace / clipW * 0.5 + 0.5, tile, clipW);
}

// Returns a point's UV in the atlas. It is kept off its map's edge, beyond which another map lies.
vec2 hotset_inLampAtlas(hotset_LampShadow shadow, hotset_MapPoint point, vec2 offset) {
    vec2 uv = clamp(point.inMap.xy + offset, shadow.filterStep, 1.0 - shadow.filterStep);
    return shadow.atlasCorner + (uv + point.tile) * shadow.atlasSize;
}

float hotset_compareWithLampMap(hotset_LampShadow shadow, hotset_MapPoint point, vec2 offset) {
    return textureLod(hotset_LampMaps, vec3(hotset_inLampAtlas(shadow, point, offset), min(point.inMap.z, 1.0)), 0.0);
}

#ifdef HOTSET_SIZED_LIGHTS
// The same atlas, read without comparing.
uniform sampler2D hotset_LampDepths;

// `leastPenumbra` is the radius that the filter has where a blocker touches the surface.
float hotset_softLampShadow(hotset_LampShadow shadow, float radius, vec3 fromLamp, vec3 normal, float leastPenumbra) {
    mat2x3 disc = hotset_discOnSurface(normal, -normalize(fromLamp));
    // The search reaches blockers up to 60% of the way to the lamp.
    float searchRadius = min(1.5 * radius, 0.7 * length(fromLamp));
    // The sum of the penumbras that the blockers would have, and their number.
    vec2 penumbraSum = vec2(0.0);
    for (int tap = 0; tap < hotset_SEARCH_TAPS; tap++) {
        vec2 offset = hotset_searchTap(tap) * searchRadius;
        hotset_MapPoint point = hotset_intoLampMap(shadow, fromLamp + disc * offset);
        float depth = textureLod(hotset_LampDepths, hotset_inLampAtlas(shadow, point, vec2(0.0)), 0.0).r;
        float blockerDistance = shadow.depthOffset / (2.0 * depth - 1.0 + shadow.depthScale);
        float penumbra = radius * (point.clipW / blockerDistance - 1.0);
        // A blocker counts only if it hides a part of the lamp from here.
        penumbraSum += depth < 1.0 && penumbra > 0.5 * length(offset) ? vec2(penumbra, 1.0) : vec2(0.0);
    }
    float penumbra = max(min(penumbraSum.x / max(penumbraSum.y, 1.0), searchRadius), leastPenumbra);

    float lit = 0.0;
    for (int tap = 0; tap < hotset_FILTER_TAPS; tap++) {
        hotset_MapPoint point = hotset_intoLampMap(shadow, fromLamp + disc * hotset_filterTap(tap) * penumbra);
        lit += hotset_compareWithLampMap(shadow, point, vec2(0.0));
    }
    return lit / float(hotset_FILTER_TAPS);
}
#endif

// Returns 1 where a lamp's light arrives and 0 in its shadow.
float hotset_lampShadow(hotset_Lamp lamp, vec3 position, vec3 normal) {
    if (lamp.shadow < 0) {
        return 1.0;
    }
    hotset_LampShadow shadow = hotset_readLampShadow(hotset_Lamps, hotset_FirstLampShadow, lamp.shadow);
    vec3 fromLamp = position - shadow.origin;
    float stepInWorld = shadow.filterStepInWorld * (shadow.isOrthographic != 0 ? 1.0 : length(fromLamp));
    fromLamp += normal * hotset_normalOffset(normal, normalize(hotset_toLamp(lamp, position))) * stepInWorld;
#ifdef HOTSET_SIZED_LIGHTS
    if (lamp.radius > 0.0) {
        return mix(1.0, hotset_softLampShadow(shadow, lamp.radius, fromLamp, normal, stepInWorld), shadow.strength);
    }
#endif
    // Average a grid of 2 by 2 comparisons.
    hotset_MapPoint point = hotset_intoLampMap(shadow, fromLamp);
    float lit = 0.0;
    for (int tap = 0; tap < 4; tap++) {
        lit += hotset_compareWithLampMap(shadow, point, (vec2(tap & 1, tap >> 1) - 0.5) * shadow.filterStep);
    }
    return point.clipW <= 0.0 ? 1.0 : mix(1.0, lit / 4.0, shadow.strength);
}
#else
float hotset_lampShadow(hotset_Lamp lamp, vec3 position, vec3 normal) {
    return 1.0;
}
#endif
