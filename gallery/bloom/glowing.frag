#version 330 core

in vec3 WorldNormal;
out vec4 FragColor;

uniform vec3 Radiance;

void main() {
    FragColor = vec4(Radiance * (0.65 + 0.35 * dot(normalize(WorldNormal), vec3(0.5, 0.8, 0.33))), 1.0);
}
