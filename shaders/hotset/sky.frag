#version 330 core
// The environment's image, behind everything.

#include <hotset/lighting.glsl>

in vec2 UV;
out vec4 FragColor;

uniform sampler2D hotset_Sky;
uniform mat3 hotset_SkyRays;
uniform float hotset_IsLinear;

void main() {
    const float PI = 3.14159265;
    vec3 direction = normalize(hotset_SkyRays * vec3(UV * 2.0 - 1.0, 1.0));
    vec3 turned = hotset_intoEnvironment(direction);
    vec2 uv = vec2(atan(turned.x, -turned.z) / (2.0 * PI), asin(clamp(turned.y, -1.0, 1.0)) / PI) + 0.5;
    // The level comes from the direction, since `uv` jumps at the seam.
    float level = log2(length(dFdy(direction)) * float(textureSize(hotset_Sky, 0).y) / PI);
    vec3 light = textureLod(hotset_Sky, uv, level).rgb * hotset_SunColorAndAmbience.w;
#ifdef HOTSET_BEHIND_ALL
    gl_FragDepth = 1.0;
#endif
#if defined(HOTSET_HIGH_RANGE) || defined(HOTSET_BEHIND_ALL)
    FragColor = vec4(hotset_IsLinear > 0.0 ? min(light * hotset_EyeAndExposure.w, 6e4) : toScreen(light), 1.0);
#else
    // A photograph is tone mapped already.
    FragColor = vec4(linearToSrgb(light * hotset_EyeAndExposure.w), 1.0);
#endif
}
