#version 330 core
uniform sampler2D Result;
in vec2 UV;
out vec4 Color;

void main() {
    Color = texture(Result, UV);
}
