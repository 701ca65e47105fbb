#version 330 core

in vec2 UV;
out vec4 FragColor;

uniform sampler2D Glow;
uniform vec2 Resolution;
uniform int Iteration;

void main() {
    // Across, then up, and wider with each pair of rounds.
    vec2 stride = (Iteration % 2 == 0 ? vec2(1.0, 0.0) : vec2(0.0, 1.0)) * float(1 + Iteration / 2) / Resolution;
    vec4 sum = vec4(0.0);
    for (int tap = -4; tap <= 4; tap++) {
        sum += vec4(texture(Glow, UV + float(tap) * stride).rgb, 1.0) * exp(-float(tap * tap) / 6.0);
    }
    FragColor = sum / sum.a;
}
