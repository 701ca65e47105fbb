#version 330 core
// Turns the drawn scene into linear light before exposure, premultiplied by its coverage.
//
// Where the picture shows just what the lit layer has, that layer's light is taken. Any other colour was made for the
// screen, and becomes the light that tone mapping will turn back into it.

#include <hotset/layers.glsl>

out vec4 FragColor;

// A smaller difference is only the rounding of half floats.
const float LEAST_CHANGE = 0.004;

float coverageOf(vec4 shown) {
    return mix(1.0, shown.a, hotset_IsTransparent);
}

// Returns whether a sample of the picture is just the lit layer's light, tone mapped.
bool showsLitLayer(vec4 shown, vec4 lit) {
    vec3 color = shown.rgb / max(coverageOf(shown), 1e-6);
    vec3 difference = linearToSrgb(max(hotset_tonemap(lit.rgb / max(lit.a, 1e-6)), 0.0)) - color;
    return lit.a > 0.0 && all(lessThan(abs(difference), LEAST_CHANGE * max(color, 1.0)));
}

// Returns the exposed light that tone mapping turns into a colour for the screen.
vec4 lightFor(vec4 shown) {
    vec3 color = srgbToLinear(shown.rgb / max(coverageOf(shown), 1e-6));
    // A shader may write more than white, to make something glow.
    float excess = max(max(color.r, color.g), max(color.b, 1.0));
    return vec4(hotset_inverseTonemap(color / excess) * excess, 1.0) * coverageOf(shown);
}

// Bright samples count for less, or a bright edge would stay jagged: Karis, "High Quality Temporal Supersampling"
// (2014).
float weightOf(vec4 light) {
    return 1.0 / (1.0 + max(max(light.r, light.g), max(light.b, 0.0)));
}

void main() {
    vec4 sum = vec4(0.0);
    float weightSum = 0.0;
    // The colours for the screen are averaged as they are, so that the edges between them stay the same.
    vec4 shownSum = vec4(0.0);
    float shownCount = 0.0;
    for (int index = 0; index < hotset_Samples; index++) {
        vec4 shown = texelFetch(hotset_Image, ivec2(gl_FragCoord.xy), index);
        vec4 lit = texelFetch(hotset_Lit, ivec2(gl_FragCoord.xy), index);
        if (showsLitLayer(shown, lit)) {
            vec4 light = vec4(lit.rgb / max(lit.a, 1e-6), 1.0) * coverageOf(shown);
            sum += light * weightOf(light);
            weightSum += weightOf(light);
        } else {
            shownSum += shown;
            shownCount += 1.0;
        }
    }
    if (shownCount > 0.0) {
        vec4 light = lightFor(shownSum / shownCount);
        sum += light * weightOf(light) * shownCount;
        weightSum += weightOf(light) * shownCount;
    }
    FragColor = sum / weightSum;
    FragColor.rgb /= hotset_ExposureFactor;
}
