#version 330 core
uniform sampler2D Sum;
in vec2 UV;
out vec4 Color;

void main() {
    vec4 sum = texture(Sum, UV);
    Color = vec4(sum.r - 300000.0, -sum.g, sum.b / 15.0, 1.0);
}
