#version 330 core
// The fragment shader of a pass that names none, and that writes only depth or draws no models.

out vec4 FragColor;

void main() {
    FragColor = vec4(0.0);
}
