#version 330 core
// Multiplies the light by how far it is out of focus, and keeps that weight in alpha. The mips of the result then leave
// out what is sharp, which would otherwise give a halo to the blur around it.

#include <hotset/defocus.glsl>
#include <hotset/lighting.glsl>

in vec2 UV;
out vec4 FragColor;

// Every pixel keeps this much, so that the weight can be divided out again.
const float LEAST_WEIGHT = 1e-3;

void main() {
    // The sharpest neighbour counts, since a pixel at an edge has one depth and the colours of both sides.
    float radius = hotset_largestBlurRadius();
    for (int tap = 0; tap < 9; tap++) {
        radius = min(radius, hotset_blurRadius(hotset_distanceAt(UV + vec2(tap % 3 - 1, tap / 3 - 1) / Resolution)));
    }
    float weight = max((radius - hotset_SHARP_RADIUS) / hotset_largestBlurRadius(), LEAST_WEIGHT);
    FragColor = vec4(hotset_withoutNan(texelFetch(hotset_Lit, ivec2(gl_FragCoord.xy), 0)).rgb, 1.0) * weight;
}
