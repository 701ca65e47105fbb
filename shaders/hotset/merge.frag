#version 330 core
// Both layers, tone mapped.

#include <hotset/layers.glsl>

out vec4 FragColor;

void main() {
    FragColor = hotset_mergedPicture();
}
