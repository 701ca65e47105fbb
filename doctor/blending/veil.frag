#version 330 core
out vec4 Color;

void main() {
    Color = vec4(1.0, 0.0, 0.0, 0.5);
}
