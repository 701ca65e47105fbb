#pragma once
// A frame with glass, blending or refinement is drawn in two layers, which these functions merge.
//
// The flat layer holds sRGB colours that are ready for the screen, such as the background and users' shaders.
// The lit layer lies over it. It holds linear light that is still to be tone mapped, premultiplied by its coverage.

#include <hotset/lighting.glsl>

// 1 if the background is transparent, in which case the flat layer's alpha is coverage too.
uniform float hotset_IsTransparent;

// Both layers as values that can be averaged.
struct hotset_Merged {
    // The linear light of both layers, with their coverage in alpha.
    vec4 light;
    // Tone mapping `light` changes the flat layer's colour. Adding this puts that right. Its alpha is the picture's.
    vec4 rest;
};

// Returns the premultiplied sRGB colour for the screen.
vec4 hotset_toPicture(hotset_Merged merged) {
    float coverage = max(merged.light.a, 1e-6);
    vec3 color = linearToSrgb(max(hotset_tonemap(merged.light.rgb / coverage) + merged.rest.rgb / coverage, 0.0));
    return vec4(color * merged.light.a, merged.rest.a);
}

#ifdef HOTSET_READS_MULTISAMPLE
#define HOTSET_LAYER sampler2DMS
#else
#define HOTSET_LAYER sampler2D
#endif

// The flat layer and the lit layer.
uniform HOTSET_LAYER hotset_Image;
uniform HOTSET_LAYER hotset_Lit;
// The number of samples in a pixel.
uniform int hotset_Samples;

// Returns the mean of some of this pixel's samples.
hotset_Merged hotset_merge(int firstSample, int sampleCount) {
    vec4 litSum = vec4(0.0);
    vec4 flatSum = vec4(0.0);
    float alphaSum = 0.0;
    for (int index = firstSample; index < firstSample + sampleCount; index++) {
        vec4 lit = texelFetch(hotset_Lit, ivec2(gl_FragCoord.xy), index);
        vec4 visibleFlat = texelFetch(hotset_Image, ivec2(gl_FragCoord.xy), index) * (1.0 - lit.a);
        litSum += lit;
        flatSum += vec4(visibleFlat.rgb, mix(1.0 - lit.a, visibleFlat.a, hotset_IsTransparent));
        alphaSum += lit.a + visibleFlat.a;
    }
    float sampleWeight = 1.0 / float(sampleCount);
    vec3 flatColor = abs(flatSum.a) > 1e-6 ? srgbToLinear(flatSum.rgb / flatSum.a) : vec3(0.0);
    vec4 light = (litSum + vec4(flatColor, 1.0) * flatSum.a) * sampleWeight;
    vec4 rest = vec4((flatColor - hotset_tonemap(flatColor)) * flatSum.a, alphaSum) * sampleWeight;
    return hotset_Merged(light, rest);
}

// Returns this pixel as the screen shows it. Each sample is tone mapped alone, or a bright edge would stay jagged.
vec4 hotset_mergedPicture() {
    vec4 sum = vec4(0.0);
    for (int index = 0; index < hotset_Samples; index++) {
        sum += hotset_toPicture(hotset_merge(index, 1));
    }
    return sum / float(hotset_Samples);
}
