#version 330 core
// Magenta stripes, which stand in for a model or shader that has never loaded.

in vec3 WorldNormal;
out vec4 FragColor;

void main() {
    const vec3 MAGENTA = vec3(1.0, 0.0, 1.0);
    const float STRIPE_PIXELS = 24.0;
    const vec3 TO_LIGHT = vec3(0.3, 0.6, 0.7);

    float stripe = step(0.35, fract((gl_FragCoord.x + gl_FragCoord.y) / STRIPE_PIXELS));
    float light = 0.8 + 0.2 * dot(WorldNormal, TO_LIGHT);
    FragColor = vec4(MAGENTA * mix(0.25, 1.0, stripe) * light, 1.0);
}
