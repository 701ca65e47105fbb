#version 330 core
// Shows the mean of the jittered frames so far.

#include <hotset/layers.glsl>

layout(location = 0) out vec4 FragColor;
// This replaces the lit layer, if effects before tone mapping follow.
layout(location = 1) out vec4 Light;

// The number of frames.
uniform int Iteration;

void main() {
    // In this pass, the two layers' samplers hold the sums of what `gather.frag` wrote.
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    Light = texelFetch(hotset_Lit, pixel, 0) / float(Iteration);
    vec4 color = hotset_toPicture(hotset_Merged(Light, texelFetch(hotset_Image, pixel, 0) / float(Iteration)));
    FragColor = vec4(color.rgb, mix(color.a, Light.a, hotset_IsTransparent));
}
