#version 330 core
// Makes the backdrop for glass when something behind it blends on the screen, as splats do.

#include <hotset/backdrop.glsl>

// Both layers, tone mapped, with those things blended over them.
uniform HOTSET_LAYER SceneColor;

// A smaller difference is only the rounding of half floats.
const float LEAST_CHANGE = 0.002;

void main() {
    vec4 blended = vec4(0.0);
    for (int index = 0; index < hotset_Samples; index++) {
        blended += texelFetch(SceneColor, ivec2(gl_FragCoord.xy), index);
    }
    blended /= float(hotset_Samples);
    if (all(lessThan(abs(blended - hotset_mergedPicture()), vec4(LEAST_CHANGE)))) {
        // Nothing was blended here, and the layers still have the light that tone mapping loses.
        hotset_writeLayersAsBackdrop();
        return;
    }
    float coverage = mix(1.0, blended.a, hotset_IsTransparent);
    vec3 color = srgbToLinear(clamp(blended.rgb / max(coverage, 1e-6), 0.0, 1.0));
    hotset_writeBackdrop(vec4(color, 1.0) * coverage, coverage);
}
