#version 330 core
// Merges the two layers of one jittered frame. Blending adds the result to that of the earlier ones.

#include <hotset/layers.glsl>

layout(location = 0) out vec4 Light;
layout(location = 1) out vec4 Rest;

void main() {
    hotset_Merged merged = hotset_merge(0, hotset_Samples);
    Light = merged.light;
    Rest = merged.rest;
}
