#version 330 core
// The built-in material, and the debug views of it.

#include <hotset/material.glsl>

out vec4 FragColor;

void main() {
    Surface point = meshSurface();
#if defined(HOTSET_SHOW_NORMALS)
    FragColor = vec4(normalize(point.normal) * 0.5 + 0.5, hotset_coverage(point));
#elif defined(HOTSET_SHOW_UV)
    float checker = mod(floor(UV.x * 16.0) + floor(UV.y * 16.0), 2.0) * 0.4 + 0.6;
    FragColor = vec4(vec3(fract(UV) * 0.8 + 0.2, 0.5) * checker, hotset_coverage(point));
#elif defined(HOTSET_SHOW_METALLIC)
    FragColor = vec4(vec3(point.metallic), hotset_coverage(point));
#elif defined(HOTSET_SHOW_ROUGHNESS)
    FragColor = vec4(vec3(hotset_lobes(point).roughness), hotset_coverage(point));
#else
    FragColor = finish(point);
#endif
}
