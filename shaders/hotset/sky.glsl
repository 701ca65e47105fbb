#pragma once
// The environment's image, as it is seen behind the scene.

#include <hotset/lighting.glsl>

// An equirectangular image: u is the longitude and v the latitude.
uniform sampler2D hotset_Sky;

// Returns the linear light from a direction in world space, averaged over an angle in radians.
vec3 hotset_skyLight(vec3 direction, float pixelAngle) {
    const float PI = 3.14159265;

    vec3 turned = hotset_intoEnvironment(direction);
    float longitude = atan(turned.x, -turned.z);
    float latitude = asin(clamp(turned.y, -1.0, 1.0));
    vec2 uv = vec2(longitude / (2.0 * PI), latitude / PI) + 0.5;
    // `texture` would choose its mip level from `uv`, which jumps at the seam.
    float texelsPerPixel = pixelAngle * float(textureSize(hotset_Sky, 0).y) / PI;
    vec3 light = textureLod(hotset_Sky, uv, log2(texelsPerPixel)).rgb * hotset_EnvironmentIntensity;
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
