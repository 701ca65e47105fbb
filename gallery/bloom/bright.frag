#version 330 core

in vec2 UV;
out vec4 FragColor;

uniform sampler2D Light;
uniform vec2 LightResolution;
uniform float Threshold = 1.0; // range 0 4

void main() {
    // Four reads between texels cover all sixteen that this pixel stands for, so that thin lights do not flicker.
    vec3 light = vec3(0.0);
    for (int corner = 0; corner < 4; corner++) {
        light += 0.25 * texture(Light, UV + (vec2(corner & 1, corner >> 1) * 2.0 - 1.0) / LightResolution).rgb;
    }
    FragColor = vec4(max(light - Threshold, 0.0), 1.0);
}
