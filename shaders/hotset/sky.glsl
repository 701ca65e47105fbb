#pragma once
// The environment's image, as it is seen behind the scene.

#include <hotset/lighting.glsl>

// An equirectangular image: u is the longitude and v the latitude.
uniform sampler2D hotset_Sky;

const float hotset_HALF_TURN = 3.14159265;

// Converts a direction in world space to a UV of the image.
vec2 hotset_panoramaUv(vec3 direction) {
    vec3 turned = hotset_intoEnvironment(direction);
    float longitude = atan(turned.x, -turned.z);
    float latitude = asin(clamp(turned.y, -1.0, 1.0));
    return vec2(0.5 * longitude, latitude) / hotset_HALF_TURN + 0.5;
}

// This is the inverse of `hotset_panoramaUv`.
vec3 hotset_panoramaDirection(vec2 uv) {
    vec2 angles = (uv - 0.5) * vec2(2.0, 1.0) * hotset_HALF_TURN;
    vec3 turned = vec3(cos(angles.y) * sin(angles.x), sin(angles.y), -cos(angles.y) * cos(angles.x));
    // Mirroring before and after a turn makes it go the other way.
    return hotset_intoEnvironment(turned * vec3(-1.0, 1.0, 1.0)) * vec3(-1.0, 1.0, 1.0);
}

// Returns the image's linear light in a direction in world space, averaged over an angle in radians.
vec3 hotset_panoramaLight(vec3 direction, float angle) {
    // `texture` would choose its mip level from the UV, which jumps at the seam.
    float texels = angle * float(textureSize(hotset_Sky, 0).y) / hotset_HALF_TURN;
    return textureLod(hotset_Sky, hotset_panoramaUv(direction), log2(texels)).rgb * hotset_EnvironmentIntensity;
}

// The same with the sun's disc, if the sky is daylight.
vec3 hotset_skyLight(vec3 direction, float pixelAngle) {
    vec3 light = hotset_panoramaLight(direction, pixelAngle);
#ifdef HOTSET_DAYLIGHT
    // The sun's disc is no smaller than the real one. It is dimmer than that, which would drown the picture in bloom.
    const float REAL_SUN_RADIUS = 0.0047;
    const float DISC_SHARE = 0.05;
    float radius = max(hotset_SunRadius, REAL_SUN_RADIUS);
    float onDisc = clamp((radius - distance(direction, hotset_ToSun)) / max(pixelAngle, 1e-9) + 0.5, 0.0, 1.0);
    light += hotset_SunLight * DISC_SHARE / (radius * radius) * onDisc * step(0.0, direction.y);
#endif
    return light;
}
