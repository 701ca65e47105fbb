#version 330 core
// Copies the picture so far into the backdrop, which glass then looks through.

#include <hotset/backdrop.glsl>

void main() {
    hotset_writeLayersAsBackdrop();
}
