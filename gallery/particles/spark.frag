#version 430 core

in vec2 Corner;
in float Life;
out vec4 FragColor;

void main() {
    vec3 color = mix(vec3(0.1, 0.3, 1.0), vec3(1.0, 0.45, 0.1), smoothstep(0.5, 2.5, Life));
    FragColor = vec4(color, 0.5 * max(1.0 - length(Corner), 0.0) * min(Life, 1.0));
}
