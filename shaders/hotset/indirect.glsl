#pragma once
// The light that reaches a surface other than straight from the sun and the lamps.
//
// With `lighting: Direct`, that is the environment. With HOTSET_CACHED, it comes from the light cache, and with
// HOTSET_REFLECTED the smooth lobes have traced light as well. With HOTSET_TRACED, all of it is traced, and so are
// shadows.

#include <hotset/environment.glsl>

struct hotset_Indirect {
    // The light that a white matte surface reflects.
    vec3 diffuse;
    // A lobe that is not traced reflects this share of the environment, and `bounce` from whatever hides the rest.
    float skyShare;
    vec3 bounce;
    // The traced light for the gloss and for the lobe that `guide.glsl` calls the third. Alpha says how much it counts.
    vec4 gloss;
    vec4 third;
    // The share of what is seen through glass that the traced light lacks.
    float missed;
    // Whether the next two take the place of the shadow maps.
    bool hasShadows;
    float sunVisibility;
    vec3 lampVisibility;
};

#if defined(HOTSET_CACHED) || defined(HOTSET_TRACED) || defined(HOTSET_GUIDE)
#include <hotset/guide.glsl>
#include <hotset/light_cache.glsl>

float hotset_viewDistanceOf(vec3 position) {
    return dot(position - hotset_CameraPosition, hotset_CameraForward);
}

// Returns the normal of the triangle that is being drawn, on the side that is seen.
vec3 hotset_faceNormal(vec3 position) {
    vec3 alongX = dFdx(position);
    vec3 alongY = dFdy(position);
    vec3 normal = cross(alongX / max(length(alongX), 1e-30), alongY / max(length(alongY), 1e-30));
    vec3 toEye = normalize(hotset_EyePosition - position);
    return dot(normal, normal) > 1e-12 ? faceforward(normalize(normal), -toEye, normal) : toEye;
}
#endif

#ifdef HOTSET_CACHED
// Returns the share of the cached light that is left by what the picture shows nearer than the probes can tell: McGuire
// et al., "The Alchemy Screen-Space Ambient Obscurance Algorithm" (2011).
float hotset_contactShadow(vec3 position, vec3 normal) {
    const int tapCount = 5;
    const float goldenAngle = 2.39996323;
    // What is near also bounces light, so it takes away less than it hides.
    const float strength = 0.9;

    ivec2 pixel = ivec2(gl_FragCoord.xy);
    float viewDistance = hotset_viewDistanceOf(position);
    float pixelSize =
        distance(hotset_pointInPixel(pixel, viewDistance), hotset_pointInPixel(pixel + ivec2(0, 1), viewDistance));
    float radius = min(0.5 * hotset_CacheSpacing, 0.08 * float(textureSize(hotset_Guide, 0).y) * pixelSize);
    // Each pixel of a block of 2 by 2 takes other taps of one spiral, and derivatives then give the block's mean.
    vec2 inBlock = vec2(pixel & 1);
    float hidden = 0.0;
    for (int tap = 0; tap < tapCount; tap++) {
        float number = float(4 * tap) + inBlock.x + 2.0 * inBlock.y + 1.0;
        vec2 offset = vec2(cos(number * goldenAngle), sin(number * goldenAngle)) * number / float(4 * tapCount);
        ivec2 other = pixel + ivec2(offset * radius / pixelSize);
        float otherDistance = hotset_guideAt(other).viewDistance;
        vec3 way = hotset_pointInPixel(other, otherDistance) - position;
        float elevation = max((dot(way, normal) - pixelSize) / max(length(way), 1e-20) - 0.1, 0.0);
        hidden += otherDistance > 0.0 ? elevation * clamp(2.0 - length(way) / radius, 0.0, 1.0) / float(tapCount) : 0.0;
    }
    hidden += dFdx(hidden) * (0.5 - inBlock.x);
    hidden += dFdy(hidden) * (0.5 - inBlock.y);
    return clamp(1.0 - strength * hidden, 0.0, 1.0);
}
#endif

#if defined(HOTSET_TRACED) || defined(HOTSET_REFLECTED)
uniform sampler2DArray hotset_TracedLight;

// Finds the pixel nearby whose surface is most like this fragment's, which at an edge may not be its own.
// Returns that pixel, and in z how unlike it is. Below 1, it is the same surface.
vec3 hotset_matchingPixel(vec3 position, vec3 normal) {
    float viewDistance = hotset_viewDistanceOf(position);
    vec2 slope = vec2(dFdx(viewDistance), dFdy(viewDistance));
    float tolerance = 2.0 * length(slope) + 2.0 * length(dFdx(position)) + 1e-4 * viewDistance;
    vec3 best = vec3(gl_FragCoord.xy, 1e30);
    // The fragment's own pixel comes first, and nearly always ends the search.
    for (int tap = 0; tap < 9 && best.z > 0.2; tap++) {
        vec2 offset = vec2((tap + 4) % 3, (tap + 4) % 9 / 3) - 1.0;
        hotset_GuideTexel guide = hotset_guideAt(ivec2(floor(gl_FragCoord.xy + offset)));
        float mismatch = min(0.3 * abs(guide.viewDistance - viewDistance - dot(offset, slope)) / tolerance, 10.0)
            + 0.7 * (1.0 - dot(guide.normal, normal)) + 0.02 * length(offset);
        best = guide.viewDistance > 0.0 && mismatch < best.z ? vec3(gl_FragCoord.xy + offset, mismatch) : best;
    }
    return best;
}

vec3 hotset_tracedLayer(ivec2 pixel, int layer) {
    return texelFetch(hotset_TracedLight, ivec3(pixel, layer), 0).rgb;
}

// Takes what was traced for a pixel. A surface that is not in the guide, such as a pane, takes only the diffuse light
// of what lies behind it.
void hotset_takeTracedLight(inout hotset_Indirect indirect, vec3 position, vec3 normal) {
    vec3 match = hotset_matchingPixel(position, normal);
    ivec2 pixel = ivec2(match.xy);
    hotset_GuideTexel guide = hotset_guideAt(pixel);
    bool isSame = match.z < 1.0;
    vec2 weights = vec2(isSame && guide.hasGloss, isSame && guide.thirdLobe != hotset_NO_THIRD_LOBE);
#ifdef HOTSET_TRACED
    if (guide.viewDistance > 0.0) {
        vec3 open = hotset_diffuseLight(normal);
        indirect.diffuse =
            hotset_tracedLayer(pixel, guide.hasMatte ? hotset_MATTE_LAYER : hotset_GLOSS_LAYER) / hotset_ExposureFactor;
        // No more of the environment can have arrived than the dimmest channel allows.
        vec3 shares = indirect.diffuse / max(open, 1e-9);
        indirect.skyShare = clamp(min(shares.r, min(shares.g, shares.b)), 0.0, 1.0);
        indirect.bounce = indirect.diffuse - open * indirect.skyShare;
    }
    indirect.hasShadows = isSame;
    indirect.sunVisibility = hotset_tracedLayer(pixel, hotset_SUN_LAYER).r;
    indirect.lampVisibility = hotset_tracedLayer(pixel, hotset_LAMP_LAYER);
#else
    vec2 roughness = vec2(guide.roughness, guide.thirdLobe == hotset_COAT_LOBE ? guide.thirdValue : guide.roughness);
    weights *= 1.0 - smoothstep(0.75 * hotset_ROUGHEST_REFLECTION, hotset_ROUGHEST_REFLECTION, roughness);
    weights.y *= float(guide.thirdLobe != hotset_TRANSLUCENT_LOBE);
#endif
    indirect.gloss = vec4(hotset_tracedLayer(pixel, hotset_GLOSS_LAYER) / hotset_ExposureFactor, weights.x);
    indirect.third = vec4(hotset_tracedLayer(pixel, hotset_THIRD_LAYER) / hotset_ExposureFactor, weights.y);
    indirect.missed = hotset_tracedLayer(pixel, hotset_SUN_LAYER).g;
}
#endif

// `normal` is the shading normal and `vertexNormal` the mesh's. Traced light takes the place of `occlusion`.
hotset_Indirect hotset_indirectLight(vec3 position, vec3 normal, vec3 vertexNormal, float occlusion) {
    hotset_Indirect indirect =
        hotset_Indirect(vec3(0.0), occlusion, vec3(0.0), vec4(0.0), vec4(0.0), 0.0, false, 1.0, vec3(1.0));
#ifdef HOTSET_CACHED
    vec4 cached = hotset_cachedLight(position, normal, normalize(vertexNormal));
    cached *= hotset_contactShadow(position, normalize(vertexNormal));
    indirect.skyShare *= cached.a;
    indirect.bounce = cached.rgb * occlusion;
#endif
    indirect.diffuse = hotset_diffuseLight(normal) * indirect.skyShare + indirect.bounce;
#if defined(HOTSET_TRACED) || defined(HOTSET_REFLECTED)
    hotset_takeTracedLight(indirect, position, normal);
#endif
    return indirect;
}
