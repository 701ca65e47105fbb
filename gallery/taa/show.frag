#version 330 core

in vec2 UV;
out vec4 FragColor;

uniform sampler2D Current, History;
uniform vec2 Resolution;
uniform float Split = 0.5; // range 0 1

void main() {
    vec3 color = UV.x < Split ? texture(Current, UV).rgb : texture(History, UV).rgb;
    bool isOnLine = abs(UV.x - Split) * Resolution.x < 1.0;
    FragColor = vec4(isOnLine ? vec3(1.0) : color, 1.0);
}
