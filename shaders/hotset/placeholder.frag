#version 330 core
// Stands in for what never loaded.

in vec3 WorldNormal;
out vec4 FragColor;

void main() {
    float stripe = step(0.35, fract((gl_FragCoord.x + gl_FragCoord.y) / 24.0));
    float light = 0.8 + 0.2 * dot(WorldNormal, vec3(0.3, 0.6, 0.7));
    FragColor = vec4(vec3(1.0, 0.0, 1.0) * mix(0.25, 1.0, stripe) * light, 1.0);
}
