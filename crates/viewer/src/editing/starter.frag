#version 330 core
// This runs once for every pixel. Change anything, save, and look.

in vec2 UV; // from (0, 0) at the bottom left to (1, 1) at the top right
out vec4 FragColor;

uniform float Time;
uniform vec2 Resolution;
uniform float Rings = 6.0; // range 1 20

void main() {
    vec2 point = (UV - 0.5) * Resolution / Resolution.y;
    float wave = 0.5 + 0.5 * sin(6.283 * Rings * length(point) - 2.0 * Time);
    FragColor = vec4(mix(vec3(0.1, 0.1, 0.25), vec3(UV, 1.0), wave), 1.0);
}
