#version 330 core
// Turns the sums of `trace.frag` into the layers of the traced light, each with the standard error of its mean in
// alpha.

#include <hotset/guide.glsl>
#include <hotset/lighting.glsl>

out vec4 FragColor;

uniform sampler2D hotset_Sum0;
uniform sampler2D hotset_Sum1;
uniform sampler2D hotset_Sum2;
uniform sampler2D hotset_Sum3;
uniform sampler2D hotset_Sum4;
uniform int Layer;
// The number of samples.
uniform int Iteration;

// Returns a pixel's mean, and the variance of one sample.
vec4 meanAt(ivec2 pixel) {
    float count = float(Iteration);
    vec4 shadowed = texelFetch(hotset_Sum3, pixel, 0) / count;
    vec4 unshadowed = texelFetch(hotset_Sum4, pixel, 0) / count;
    if (Layer == hotset_SUN_LAYER) {
        // The shadow of a sun without a size has no noise.
        return vec4(shadowed.a, unshadowed.a, 0.0, hotset_SunRadius > 0.0 ? shadowed.a * (1.0 - shadowed.a) : 0.0);
    }
    if (Layer == hotset_LAMP_LAYER) {
        vec3 share = (shadowed.rgb + 1e-20) / (unshadowed.rgb + 1e-20);
        return vec4(share, luminance(share * (1.0 - share)));
    }
    vec4 moments = Layer == hotset_GLOSS_LAYER ? texelFetch(hotset_Sum0, pixel, 0)
        : Layer == hotset_THIRD_LAYER ? texelFetch(hotset_Sum1, pixel, 0)
        : texelFetch(hotset_Sum2, pixel, 0);
    moments /= count;
    return vec4(moments.rgb, moments.a - pow(abs(luminance(moments.rgb)), 2.0) * float(Iteration > 1));
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    // One pixel's variance is itself noisy, so that of its neighbours counts too.
    float variance = 0.0;
    for (int tap = 0; tap < 9; tap++) {
        ivec2 neighbour = clamp(pixel + ivec2(tap % 3, tap / 3) - 1, ivec2(0), textureSize(hotset_Sum0, 0) - 1);
        variance += max(meanAt(neighbour).a, 0.0) / 9.0;
    }
    FragColor = min(vec4(meanAt(pixel).rgb, sqrt(variance / float(Iteration))), hotset_BRIGHTEST_STORED);
}
