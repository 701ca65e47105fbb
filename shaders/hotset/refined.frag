#version 330 core
// The mean of the steps so far. Their first few are harsh, so it fades in over the unrefined light.

#include <hotset/layers.glsl>

out vec4 FragColor;

uniform sampler2D hotset_Unrefined;
// One over the number of steps, and how far the fade has come.
uniform vec2 hotset_Refinement;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 mean = texelFetch(hotset_Lit, pixel, 0) * hotset_Refinement.x;
    vec4 light = mix(texelFetch(hotset_Unrefined, pixel, 0), mean, hotset_Refinement.y);
    vec4 rest = texelFetch(hotset_Image, pixel, 0) * hotset_Refinement.x;
    vec4 color = hotset_toPicture(hotset_Merged(light, rest));
    FragColor = vec4(color.rgb, mix(color.a, light.a, hotset_IsTransparent));
}
