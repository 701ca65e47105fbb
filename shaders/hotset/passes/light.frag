#version 330 core
// Turns the drawn scene into linear light before exposure, premultiplied by its coverage.
//
// Where the picture shows just what the lit layer has, that layer's light is taken. Any other colour was made for the
// screen, and becomes the light that tone mapping will turn back into it.

#include <hotset/layers.glsl>

out vec4 FragColor;

// A smaller difference is only the rounding of half floats.
const float LEAST_CHANGE = 0.004;

// Returns one sample's exposed light.
vec4 lightOf(int index) {
    vec4 shown = texelFetch(hotset_Image, ivec2(gl_FragCoord.xy), index);
    vec4 lit = texelFetch(hotset_Lit, ivec2(gl_FragCoord.xy), index);
    float coverage = mix(1.0, shown.a, hotset_IsTransparent);
    vec3 color = shown.rgb / max(coverage, 1e-6);
    vec3 litLight = lit.rgb / max(lit.a, 1e-6);
    vec3 difference = linearToSrgb(max(hotset_tonemap(litLight), 0.0)) - color;
    if (lit.a > 0.0 && all(lessThan(abs(difference), LEAST_CHANGE * max(color, 1.0)))) {
        return vec4(litLight, 1.0) * coverage;
    }
    // A shader may write more than white, to make something glow.
    color = srgbToLinear(color);
    float excess = max(max(color.r, color.g), max(color.b, 1.0));
    return vec4(hotset_inverseTonemap(color / excess) * excess, 1.0) * coverage;
}

void main() {
    // Bright samples count for less, or a bright edge would stay jagged: Karis, "High Quality Temporal Supersampling" (2014).
    vec4 sum = vec4(0.0);
    float weightSum = 0.0;
    for (int index = 0; index < hotset_Samples; index++) {
        vec4 light = lightOf(index);
        float weight = 1.0 / (1.0 + max(luminance(light.rgb), 0.0));
        sum += light * weight;
        weightSum += weight;
    }
    FragColor = sum / weightSum;
    FragColor.rgb /= hotset_ExposureFactor;
}
