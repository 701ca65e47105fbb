#version 330 core

out vec4 FragColor;

void main() {
    FragColor = vec4(0.05, 0.04, 0.1, 1.0);
}
