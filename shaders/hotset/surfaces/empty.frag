#version 330 core
// The fragment shader of a pass that names only a vertex shader. Such a pass is there to write depth.

out vec4 FragColor;

void main() {
    FragColor = vec4(0.0);
}
