#version 330 core
// For a pass that has only a vertex shader, and writes only depth.

void main() {}
