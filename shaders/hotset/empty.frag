#version 330 core
// For a pass that has only a vertex shader, which is there for depth.

out vec4 FragColor;

void main() {
    FragColor = vec4(0.0);
}
