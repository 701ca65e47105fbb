#pragma once
// What is seen through glass: the scene that was drawn before it, and where that has nothing, the environment.

#include <hotset/environment.glsl>
#include <hotset/surface.glsl>

#ifdef HOTSET_TRANSMISSION_LOBE
// Its alpha is coverage.
uniform sampler2D hotset_Backdrop;
// Red is the distance along the view. Green is the share of the light that was ready for the screen.
uniform sampler2D hotset_BackdropDistance;
uniform vec3 hotset_Eye;
uniform mat4 hotset_TurnAndProject;

// A denser glass bends more at each tilt of its surface.
float hotset_transmittedAlpha(hotset_Surface point, float alpha) {
    return alpha * clamp(2.0 * point.ior - 2.0, 0.0, 1.0);
}

// Where a point is in the picture, from 0 to 1, and how far along the view.
vec3 hotset_inPicture(vec3 position) {
    vec4 clip = hotset_TurnAndProject * vec4(position - hotset_Eye, 1.0);
    float away = dot(position - hotset_Eye, normalize(transpose(mat3(hotset_TurnAndProject))[2]));
    return vec3(clamp(clip.xy / max(clip.w, 1e-9) * 0.5 + 0.5, 0.0, 1.0), away);
}

float hotset_distanceAt(vec2 spot, vec2 shift) {
    ivec2 size = textureSize(hotset_BackdropDistance, 0);
    return texelFetch(hotset_BackdropDistance, clamp(ivec2(spot * vec2(size) + shift), ivec2(0), size - 1), 0).r;
}

// The nearest of the four pixels that a smooth read would mix.
float hotset_backdropDistance(vec3 seen) {
    float nearest = 1e30;
    for (int corner = 0; corner < 4; corner++) nearest = min(nearest, hotset_distanceAt(seen.xy, vec2(corner & 1, corner >> 1) - 0.5));
    return nearest;
}

// What is nearer than `least` hides what should be seen there. The closest pixel that is farther stands in for that.
vec3 hotset_unhidden(vec3 seen, float least) {
    vec3 beside = seen;
    for (int tap = 0; tap < 20 && hotset_backdropDistance(beside) <= least; tap++) {
        vec2 way = (tap & 2) == 0 ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
        beside.xy = seen.xy + way * float((tap & 1) * 2 - 1) * 0.015 * exp2(float(tap >> 2));
    }
    return beside;
}

// The far side of a solid is not known. It is taken to be a slab's, or as far as `roundness` says, a ball's.
// Returns the light, and in alpha the share of it that was ready for the screen.
vec4 hotset_refracted(hotset_Surface point, vec3 normal, vec3 toEye, float ior, float alpha, float roundness) {
    ior = point.thickness > 0.0 ? max(ior, 1.0) : 1.0;
    normal = faceforward(normal, -toEye, normal);
    vec3 inside = refract(-toEye, normal, 1.0 / ior);
    float steepness = -dot(inside, normal);
    vec3 exit = point.position + inside * point.thickness * mix(1.0, steepness, roundness);
    vec3 onward = normalize(mix(-toEye, refract(inside, -normal - 2.0 * steepness * inside, ior), roundness) + 1e-6 * inside);

    vec3 own = hotset_inPicture(point.position), left = hotset_inPicture(exit);
    float away = own.z, further = clamp(hotset_backdropDistance(left) - left.z, 0.0, 2.0 * point.thickness);
    vec3 seen = hotset_inPicture(exit + onward * further);
    float least = away;
#ifdef HOTSET_VOLUME_LOBE
    // The ray may meet something within the solid. If not, such a thing is no more behind the glass than one before it.
    float free = 0.0, met = 2.0;
    for (int stride = 0; stride < 9; stride++) {
        float along = met > 1.0 ? min(free + 0.25, 1.0) : 0.5 * (free + met);
        vec3 within = hotset_inPicture(mix(point.position, exit, along));
        float there = hotset_distanceAt(within.xy, vec2(0.0));
        if (there > away && there < within.z) met = along; else free = along;
    }
    vec3 within = hotset_inPicture(mix(point.position, exit, min(met, 1.0)));
    vec3 middle = hotset_inPicture(point.position - normal * 0.5 * point.thickness);
    float core = middle.z - hotset_distanceAt(middle.xy, vec2(0.0));
    // Far past it, the ray has only gone behind it.
    if (met <= 1.0 && within.z - hotset_distanceAt(within.xy, vec2(0.0)) < 0.06 * point.thickness) {
        seen = within;
    } else if (core > 0.0 && core < 0.5 * point.thickness) {
        least = mix(away, left.z, 0.75);
    }
#endif
    seen = hotset_unhidden(seen, least);
    if (hotset_backdropDistance(seen) <= away) seen = own;
    vec2 spot = seen.xy;

    // The farther behind something is, the more it blurs.
    float gap = clamp(hotset_backdropDistance(seen) - away, 0.0, 1e6);
    float zoom = length(transpose(mat3(hotset_TurnAndProject))[1]) / (hotset_TurnAndProject[3].w == 1.0 ? 1.0 : away + gap);
    vec2 size = vec2(textureSize(hotset_Backdrop, 0));
    float spread = hotset_transmittedAlpha(point, alpha), radius = spread * gap * zoom * 0.5 * size.y;
    vec4 behind = vec4(0.0);
    float flatShare = 0.0, level = log2(max(radius, 1.0));
    for (int tap = 0; tap < 4; tap++) {
        vec2 tapped = spot + (vec2(tap & 1, tap >> 1) - 0.5) * radius / size;
        behind += 0.25 * textureLod(hotset_Backdrop, tapped, level);
        flatShare += 0.25 * textureLod(hotset_BackdropDistance, tapped, level).g;
    }
    vec3 environment = hotset_specularLight(normalize(inside + onward), sqrt(spread));
    return vec4(behind.rgb / hotset_EyeAndExposure.w + (1.0 - behind.a) * environment, flatShare);
}

// The light that comes through a surface which lets `transmittance` of each colour pass.
vec3 hotset_transmitted(hotset_Surface point, vec3 normal, vec3 toEye, float alpha, vec3 transmittance) {
    vec3 unit = normalize(point.vertexNormal);
    vec2 turns = vec2(length(dFdx(unit)), length(dFdy(unit))), steps = vec2(length(dFdx(point.position)), length(dFdy(point.position)));
    float roundness = smoothstep(0.0, 1.6, point.thickness * (turns.x + turns.y) / max(steps.x + steps.y, 1e-20));
#ifdef HOTSET_DISPERSION_LOBE
    vec4 behind = vec4(0.0);
    for (int band = 0; band < 3; band++) {
        float ior = point.ior + float(band - 1) * (point.ior - 1.0) * 0.025 * point.dispersion;
        behind += vec4(equal(ivec3(band), ivec3(0, 1, 2)), 1.0 / 3.0) * hotset_refracted(point, normal, toEye, ior, alpha, roundness);
    }
#else
    vec4 behind = hotset_refracted(point, normal, toEye, point.ior, alpha, roundness);
#endif
    // The glass will be tone mapped, but what was ready for the screen must not be. So that share is mapped back first.
    vec3 light = transmittance * behind.rgb;
    float exposure = hotset_EyeAndExposure.w;
    return behind.a > 0.0 ? mix(light, hotset_inverseTonemap(light * exposure) / exposure, behind.a) : light;
}
#endif

// By Beer's law, over its thickness.
vec3 hotset_unabsorbed(hotset_Surface point) {
    if (point.attenuationDistance <= 0.0) return vec3(1.0);
    return pow(max(point.attenuationColor, 1e-9), vec3(point.thickness / point.attenuationDistance));
}
