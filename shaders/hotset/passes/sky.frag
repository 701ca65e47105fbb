#version 330 core
// Draws the environment's image behind everything.

#include <hotset/lighting.glsl>

in vec2 UV;
out vec4 FragColor;

// An equirectangular image: u is the longitude and v the latitude.
uniform sampler2D hotset_Sky;
// Takes a point of the picture, with x and y from -1 to 1 and z = 1, to its direction in world space.
uniform mat3 hotset_SkyRays;
// 1 if the target holds linear light, which a later pass tone maps.
uniform float hotset_IsLinear;

void main() {
    const float PI = 3.14159265;

    vec3 direction = normalize(hotset_SkyRays * vec3(UV * 2.0 - 1.0, 1.0));
    vec3 turned = hotset_intoEnvironment(direction);
    float longitude = atan(turned.x, -turned.z);
    float latitude = asin(clamp(turned.y, -1.0, 1.0));
    vec2 uv = vec2(longitude / (2.0 * PI), latitude / PI) + 0.5;
    // `texture` would choose its mip level from `uv`, which jumps at the seam. So it is chosen from the direction.
    float texelsPerPixel = length(dFdy(direction)) * float(textureSize(hotset_Sky, 0).y) / PI;
    vec3 light = textureLod(hotset_Sky, uv, log2(texelsPerPixel)).rgb * hotset_EnvironmentIntensity;
#ifdef HOTSET_BEHIND_ALL
    gl_FragDepth = 1.0;
#endif
#if defined(HOTSET_HIGH_RANGE) || defined(HOTSET_BEHIND_ALL)
    vec3 color = hotset_IsLinear > 0.0 ? min(light * hotset_ExposureFactor, hotset_BRIGHTEST_STORED) : toScreen(light);
#else
    // A photograph is tone mapped already.
    vec3 color = linearToSrgb(light * hotset_ExposureFactor);
#endif
    FragColor = vec4(color, 1.0);
}
