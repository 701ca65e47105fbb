#pragma once
// A frame with glass, blending or refinement has two layers. The flat one holds what is ready for the screen, such as
// the background and users' shaders. The lit one lies over it, and holds linear light with its coverage.

#include <hotset/lighting.glsl>

// Whether the flat layer's alpha is coverage too.
uniform float hotset_IsTransparent;

// Both layers as one. Tone mapping would change the flat layer, so `rest` is what puts that right, with the alpha.
struct hotset_Merged {
    vec4 light, rest;
};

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

uniform HOTSET_LAYER hotset_Image, hotset_Lit;
uniform int hotset_Samples;

// The mean of so many of this pixel's samples.
hotset_Merged hotset_merge(int first, int count) {
    vec4 lit = vec4(0.0), seen = vec4(0.0);
    float alpha = 0.0;
    for (int index = first; index < first + count; index++) {
        vec4 over = texelFetch(hotset_Lit, ivec2(gl_FragCoord.xy), index);
        vec4 under = texelFetch(hotset_Image, ivec2(gl_FragCoord.xy), index) * (1.0 - over.a);
        lit += over;
        seen += vec4(under.rgb, mix(1.0 - over.a, under.a, hotset_IsTransparent));
        alpha += over.a + under.a;
    }
    float share = 1.0 / float(count);
    vec3 color = abs(seen.a) > 1e-6 ? srgbToLinear(seen.rgb / seen.a) : vec3(0.0);
    vec4 light = (lit + vec4(color, 1.0) * seen.a) * share;
    return hotset_Merged(light, vec4((color - hotset_tonemap(color)) * seen.a, alpha) * share);
}

// This pixel as the screen shows it. Each sample is tone mapped alone, or the edge of a bright thing would stay jagged.
vec4 hotset_mergedPicture() {
    vec4 sum = vec4(0.0);
    for (int index = 0; index < hotset_Samples; index++) sum += hotset_toPicture(hotset_merge(index, 1));
    return sum / float(hotset_Samples);
}
