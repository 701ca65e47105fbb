#version 330 core
uniform sampler2D Grey;
in vec2 UV;
out vec4 Color;

void main() {
    vec4 grey = texture(Grey, UV);
    Color = UV.x < 0.5 ? vec4(0.2, 0.4, 0.6, 1.0) : grey;
}
