#version 330 core
uniform sampler2D Stored;
uniform sampler2D Decoded;
in vec2 UV;
out vec4 Color;

void main() {
    Color = mix(texture(Stored, UV), texture(Decoded, UV), step(0.5, UV.x));
}
