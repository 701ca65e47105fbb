#pragma once
// The outputs of the passes that copy the picture so far, for glass to be drawn over.

#include <hotset/layers.glsl>
#include <hotset/view.glsl>

// Linear light, with its coverage.
layout(location = 0) out vec4 Light;
// Red is the distance along the view. Green is the share of the light that was ready for the screen.
layout(location = 1) out vec4 DistanceAndFlatShare;

uniform HOTSET_LAYER SceneDepth;

void hotset_writeBackdrop(vec4 light, float flatShare) {
    // The nearest sample counts, since a pixel that is partly hidden has some of the colour of what hides it.
    float depth = 1.0;
    for (int index = 0; index < hotset_Samples; index++) {
        depth = min(depth, texelFetch(SceneDepth, ivec2(gl_FragCoord.xy), index).r);
    }
    float viewDistance = hotset_viewDistance(depth);
    Light = hotset_withoutNan(light);
    DistanceAndFlatShare = vec4(viewDistance, isnan(flatShare) ? 0.0 : clamp(flatShare, 0.0, 1.0), 0.0, 0.0);
}

// Writes both layers as they are.
void hotset_writeLayersAsBackdrop() {
    float litCoverage = 0.0;
    for (int index = 0; index < hotset_Samples; index++) {
        litCoverage += texelFetch(hotset_Lit, ivec2(gl_FragCoord.xy), index).a / float(hotset_Samples);
    }
    vec4 light = hotset_merge(0, hotset_Samples).light;
    hotset_writeBackdrop(light, light.a - litCoverage);
}
