#version 330 core
in vec3 Tint;
out vec4 Color;

void main() {
    Color = vec4(Tint, 1.0);
}
