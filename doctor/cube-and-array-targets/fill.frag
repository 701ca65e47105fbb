#version 330 core
uniform int Layer;
out vec4 Color;

void main() {
    Color = vec4(float(Layer) / 5.0);
}
