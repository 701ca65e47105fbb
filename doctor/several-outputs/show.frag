#version 330 core
uniform sampler2D First;
uniform sampler2D Second;
uniform sampler2D Third;
in vec2 UV;
out vec4 Color;

void main() {
    Color = vec4(texture(First, UV).r, texture(Second, UV).r, texture(Third, UV).r, 1.0);
}
