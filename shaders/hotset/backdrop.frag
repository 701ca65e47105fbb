#version 330 core
// What glass is drawn over.

#include <hotset/backdrop.glsl>

void main() {
    hotset_writeLayersAsBackdrop();
}
