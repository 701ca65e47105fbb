#version 330 core
// What glass is drawn over, and how far along the view that is.

#include <hotset/layers.glsl>

layout(location = 0) out vec4 Light;
layout(location = 1) out vec4 Distance;

uniform HOTSET_LAYER SceneDepth;
uniform float Near, Far;
uniform vec2 hotset_OrthoRange;

void main() {
    // The nearest, since a pixel that is partly hidden has some of the colour of what hides it.
    float depth = 1.0;
    for (int index = 0; index < hotset_Samples; index++) depth = min(depth, texelFetch(SceneDepth, ivec2(gl_FragCoord.xy), index).r);
    Light = hotset_withoutNan(hotset_merge(0, hotset_Samples).light);
    Distance = vec4(hotset_OrthoRange.y > 0.0 ? mix(Near, Far, depth) : Near * Far / (Far * (1.0 - depth) + Near * depth));
}
