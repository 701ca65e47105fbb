#version 330 core
uniform sampler2D Sum;
in vec2 UV;
out vec4 Color;

void main() {
    Color = texture(Sum, UV) + vec4(100000.25, -0.2, 1.0, 0.0);
}
