#pragma once
// What is seen through glass, by refraction in screen space.
//
// The scene behind the glass is drawn first and copied into the backdrop. A refracted ray is then followed a short way
// in world space, and the backdrop is read where it ends. Where the backdrop is empty, the environment shows.
// A "spot" is a point as the camera sees it: xy is its UV in the picture, and z is its distance along the view.

#include <hotset/environment.glsl>
#include <hotset/fog.glsl>
#include <hotset/surface.glsl>

#ifdef HOTSET_TRANSMISSION_LOBE
// Exposed linear light, with its coverage in alpha.
uniform sampler2D hotset_Backdrop;
// Red is the distance along the view. Green is the share of the light that was ready for the screen.
uniform sampler2D hotset_BackdropDistance;
// The view and projection matrices without the view's translation. It takes an offset from the eye to clip space.
uniform mat4 hotset_TurnAndProject;

// Returns the alpha with which roughness blurs what is seen through.
// Glass with an IOR near 1 hardly bends light at all.
float hotset_transmittedAlpha(hotset_Surface point, float alpha) {
    return alpha * clamp(2.0 * point.ior - 2.0, 0.0, 1.0);
}

// Returns the spot of a position in world space.
vec3 hotset_inPicture(vec3 position) {
    vec3 fromEye = position - hotset_CameraPosition;
    vec4 clipPosition = hotset_TurnAndProject * vec4(fromEye, 1.0);
    vec3 viewDirection = normalize(transpose(mat3(hotset_TurnAndProject))[2]);
    vec2 uv = clamp(clipPosition.xy / max(clipPosition.w, 1e-9) * 0.5 + 0.5, 0.0, 1.0);
    return vec3(uv, dot(fromEye, viewDirection));
}

// Returns the backdrop's distance along the view at one pixel.
float hotset_distanceAt(vec2 uv, vec2 pixelOffset) {
    ivec2 size = textureSize(hotset_BackdropDistance, 0);
    ivec2 pixel = clamp(ivec2(uv * vec2(size) + pixelOffset), ivec2(0), size - 1);
    return texelFetch(hotset_BackdropDistance, pixel, 0).r;
}

// Returns the least distance among the four pixels that a bilinear read at a spot would mix.
float hotset_backdropDistance(vec3 spot) {
    float nearest = 1e30;
    for (int corner = 0; corner < 4; corner++) {
        nearest = min(nearest, hotset_distanceAt(spot.xy, vec2(corner & 1, corner >> 1) - 0.5));
    }
    return nearest;
}

// Something nearer than `leastDistance` is in front of the glass, and hides what should be seen at a spot.
// Returns a spot nearby that is not hidden, by looking in four directions at five distances.
vec3 hotset_unhidden(vec3 spot, float leastDistance) {
    vec3 candidate = spot;
    for (int tap = 0; tap < 20 && hotset_backdropDistance(candidate) <= leastDistance; tap++) {
        vec2 axis = (tap & 2) == 0 ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
        float side = float((tap & 1) * 2 - 1);
        candidate.xy = spot.xy + axis * side * 0.015 * exp2(float(tap >> 2));
    }
    return candidate;
}

#ifdef HOTSET_VOLUME_LOBE
// Marches from where a ray enters a solid to where it leaves. Returns the share of that way at which it passes behind
// the backdrop, or a value above 1 if it never does. It takes steps of a quarter until then, and bisects afterwards.
float hotset_marchThroughSolid(vec3 entry, vec3 exit, float entryDistance) {
    float clearUpTo = 0.0;
    float hitAt = 2.0;
    for (int stride = 0; stride < 9; stride++) {
        float along = hitAt > 1.0 ? min(clearUpTo + 0.25, 1.0) : 0.5 * (clearUpTo + hitAt);
        vec3 spot = hotset_inPicture(mix(entry, exit, along));
        float backdropDistance = hotset_distanceAt(spot.xy, vec2(0.0));
        if (backdropDistance > entryDistance && backdropDistance < spot.z) {
            hitAt = along;
        } else {
            clearUpTo = along;
        }
    }
    return hitAt;
}

// Returns how far a spot lies behind the backdrop.
float hotset_depthBehindBackdrop(vec3 spot) {
    return spot.z - hotset_distanceAt(spot.xy, vec2(0.0));
}
#endif

// Returns the spot of the backdrop that a refracted ray sees. The ray enters the glass at `point`, leaves it at `exit`,
// and goes on along `onward`.
vec3 hotset_refractedSpot(hotset_Surface point, vec3 normal, vec3 exit, vec3 onward) {
    vec3 entrySpot = hotset_inPicture(point.position);
    vec3 exitSpot = hotset_inPicture(exit);
    float onwardLength = clamp(hotset_backdropDistance(exitSpot) - exitSpot.z, 0.0, 2.0 * point.thickness);
    vec3 spot = hotset_inPicture(exit + onward * onwardLength);
    float leastDistance = entrySpot.z;
#ifdef HOTSET_VOLUME_LOBE
    // Something may lie inside the solid. If the ray is far behind it, the ray has passed it and not hit it.
    float hitAt = hotset_marchThroughSolid(point.position, exit, entrySpot.z);
    vec3 hitSpot = hotset_inPicture(mix(point.position, exit, min(hitAt, 1.0)));
    float middleDepth = hotset_depthBehindBackdrop(hotset_inPicture(point.position - normal * 0.5 * point.thickness));
    if (hitAt <= 1.0 && hotset_depthBehindBackdrop(hitSpot) < 0.06 * point.thickness) {
        spot = hitSpot;
    } else if (middleDepth > 0.0 && middleDepth < 0.5 * point.thickness) {
        // The ray has missed something in the solid's middle, which must not then be taken for what lies beyond.
        leastDistance = mix(entrySpot.z, exitSpot.z, 0.75);
    }
#endif
    spot = hotset_unhidden(spot, leastDistance);
    return hotset_backdropDistance(spot) <= entrySpot.z ? entrySpot : spot;
}

// Returns the linear light that arrives along a refracted ray, and in alpha the share that was ready for the screen.
// The far side of a solid is not known. It is taken to be a slab's at a `roundness` of 0, and a ball's at 1.
vec4 hotset_refracted(hotset_Surface point, vec3 normal, vec3 toEye, float ior, float alpha, float roundness) {
    // A thin sheet does not bend the ray.
    ior = point.thickness > 0.0 ? max(ior, 1.0) : 1.0;
    normal = faceforward(normal, -toEye, normal);
    vec3 inside = refract(-toEye, normal, 1.0 / ior);
    float cosineInside = -dot(inside, normal);
    vec3 exit = point.position + inside * point.thickness * mix(1.0, cosineInside, roundness);
    // A slab sends the ray on as it came. A ball bends it a second time.
    vec3 ballExitNormal = -normal - 2.0 * cosineInside * inside;
    vec3 onward = normalize(mix(-toEye, refract(inside, ballExitNormal, ior), roundness) + 1e-6 * inside);
    vec3 spot = hotset_refractedSpot(point, normal, exit, onward);

    // The farther something is behind rough glass, the more it blurs.
    float glassDistance = hotset_inPicture(point.position).z;
    float gap = clamp(hotset_backdropDistance(spot) - glassDistance, 0.0, 1e6);
    bool isOrthographic = hotset_TurnAndProject[3].w == 1.0;
    float magnification =
        length(transpose(mat3(hotset_TurnAndProject))[1]) / (isOrthographic ? 1.0 : glassDistance + gap);
    vec2 size = vec2(textureSize(hotset_Backdrop, 0));
    float blurAlpha = hotset_transmittedAlpha(point, alpha);
    float blurPixels = blurAlpha * gap * magnification * 0.5 * size.y;

    float level = log2(max(blurPixels, 1.0));
    vec4 behind = vec4(0.0);
    float flatShare = 0.0;
    for (int tap = 0; tap < 4; tap++) {
        vec2 uv = spot.xy + (vec2(tap & 1, tap >> 1) - 0.5) * blurPixels / size;
        behind += 0.25 * textureLod(hotset_Backdrop, uv, level);
        flatShare += 0.25 * textureLod(hotset_BackdropDistance, uv, level).g;
    }
    vec3 environment = hotset_specularLight(normalize(inside + onward), sqrt(blurAlpha));
    // The backdrop has the fog in front of the glass in it, which the glass will get once more.
    vec3 light = hotset_unfogged(behind.rgb / hotset_ExposureFactor + (1.0 - behind.a) * environment, point.position);
    return vec4(light, flatShare);
}

// Returns 0 for a flat surface, and 1 for one that curves about as a ball does whose diameter is its thickness.
float hotset_roundness(hotset_Surface point) {
    vec3 normal = normalize(point.vertexNormal);
    float turnPerPixel = length(dFdx(normal)) + length(dFdy(normal));
    float distancePerPixel = length(dFdx(point.position)) + length(dFdy(point.position));
    return smoothstep(0.0, 1.6, point.thickness * turnPerPixel / max(distancePerPixel, 1e-20));
}

// Returns the linear light that comes through a surface which lets `transmittance` of each colour pass.
vec3 hotset_transmitted(hotset_Surface point, vec3 normal, vec3 toEye, float alpha, vec3 transmittance) {
    float roundness = hotset_roundness(point);
#ifdef HOTSET_DISPERSION_LOBE
    // Red, green and blue each have a ray with an IOR of its own, as in KHR_materials_dispersion.
    vec4 behind = vec4(0.0);
    for (int channel = 0; channel < 3; channel++) {
        float ior = point.ior + float(channel - 1) * (point.ior - 1.0) * 0.025 * point.dispersion;
        vec4 channelMask = vec4(equal(ivec3(channel), ivec3(0, 1, 2)), 1.0 / 3.0);
        behind += channelMask * hotset_refracted(point, normal, toEye, ior, alpha, roundness);
    }
#else
    vec4 behind = hotset_refracted(point, normal, toEye, point.ior, alpha, roundness);
#endif
    // The glass will be tone mapped, but what was ready for the screen must not be. So that share is mapped back first.
    vec3 light = transmittance * behind.rgb;
    float exposure = hotset_ExposureFactor;
    return behind.a > 0.0 ? mix(light, hotset_inverseTonemap(light * exposure) / exposure, behind.a) : light;
}
#endif

// Returns the share of each colour that is left after crossing the solid's thickness, by Beer's law.
vec3 hotset_unabsorbed(hotset_Surface point) {
    if (point.attenuationDistance <= 0.0) {
        return vec3(1.0);
    }
    return pow(max(point.attenuationColor, 1e-9), vec3(point.thickness / point.attenuationDistance));
}
