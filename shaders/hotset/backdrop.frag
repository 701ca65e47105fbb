#version 330 core
// What glass is drawn over, and how far along the view that is.

#include <hotset/layers.glsl>

layout(location = 0) out vec4 Light;
layout(location = 1) out vec4 Distance;

uniform HOTSET_LAYER SceneDepth;
uniform float Near, Far;
uniform vec2 hotset_OrthoRange;

void main() {
    float depth = texelFetch(SceneDepth, ivec2(gl_FragCoord.xy), 0).r;
    Light = hotset_merge(0, hotset_Samples).light;
    Distance = vec4(hotset_OrthoRange.y > 0.0 ? mix(Near, Far, depth) : Near * Far / (Far * (1.0 - depth) + Near * depth));
}
