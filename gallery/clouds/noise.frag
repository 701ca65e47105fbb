#version 330 core
#include <hotset/noise.glsl>

in vec2 UV;
out vec4 FragColor;

// A pass draws a 3D target one slice at a time.
uniform int Layer, LayerCount;

void main() {
    vec3 position = vec3(UV, (float(Layer) + 0.5) / float(LayerCount));
    FragColor = vec4(fractalNoise(position * 6.0, 4));
}
