#version 330 core
// Draws the environment's image behind everything.

#include <hotset/sky.glsl>

in vec2 UV;
out vec4 FragColor;

// Takes a point of the picture, with x and y from -1 to 1 and z = 1, to its direction in world space.
uniform mat3 hotset_SkyRays;

void main() {
    vec3 direction = normalize(hotset_SkyRays * vec3(UV * 2.0 - 1.0, 1.0));
    vec3 light = hotset_skyLight(direction, length(dFdy(direction)));
#ifdef HOTSET_BEHIND_ALL
    gl_FragDepth = 1.0;
#endif
#if defined(HOTSET_HIGH_RANGE) || defined(HOTSET_BEHIND_ALL)
    vec3 color = hotset_forTarget(light);
#else
    // A photograph is tone mapped already.
    vec3 color = hotset_LinearGain > 0.0 ? light : linearToSrgb(light * hotset_ExposureFactor);
#endif
    FragColor = vec4(color, 1.0);
}
