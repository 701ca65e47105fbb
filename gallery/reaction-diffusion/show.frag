#version 330 core

in vec2 UV;
out vec4 FragColor;

uniform sampler2D Chemicals;
uniform vec2 ChemicalsResolution;
uniform float Relief; // range 0 8

void main() {
    float amount = texture(Chemicals, UV).g;
    float slope = amount - texture(Chemicals, UV + vec2(-1.0, 1.0) / ChemicalsResolution).g;
    vec3 color = mix(vec3(0.05, 0.12, 0.2), vec3(0.95, 0.75, 0.4), smoothstep(0.1, 0.3, amount));
    FragColor = vec4(color * (1.0 + Relief * slope), 1.0);
}
