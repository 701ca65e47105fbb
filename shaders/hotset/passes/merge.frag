#version 330 core
// Merges the flat and the lit layer into the picture, and tone maps the light.

#include <hotset/layers.glsl>

out vec4 FragColor;

void main() {
    FragColor = hotset_mergedPicture();
}
