#version 330 core
// Shows the mean of the steps of refinement so far. The first few are noisy, so it fades in over the unrefined light.

#include <hotset/layers.glsl>

layout(location = 0) out vec4 FragColor;
// This replaces the lit layer, if effects before tone mapping follow.
layout(location = 1) out vec4 Light;

uniform sampler2D hotset_Unrefined;
// x: one over the number of steps. y: how far the fade has come, from 0 to 1.
uniform vec2 hotset_Refinement;

void main() {
    float stepWeight = hotset_Refinement.x;
    float fade = hotset_Refinement.y;

    // In this pass, the two layers' samplers hold the sums of what `gather.frag` wrote.
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 meanLight = texelFetch(hotset_Lit, pixel, 0) * stepWeight;
    vec4 meanRest = texelFetch(hotset_Image, pixel, 0) * stepWeight;
    vec4 light = mix(texelFetch(hotset_Unrefined, pixel, 0), meanLight, fade);
    vec4 color = hotset_toPicture(hotset_Merged(light, meanRest));
    Light = light;
    FragColor = vec4(color.rgb, mix(color.a, light.a, hotset_IsTransparent));
}
