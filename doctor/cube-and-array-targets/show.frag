#version 330 core
uniform samplerCube Cube;
uniform sampler2DArray Stack;
in vec2 UV;

float face(vec3 direction) { return texture(Cube, direction).r; }
float layer(float number) { return texture(Stack, vec3(UV, number)).r; }

out vec4 Color;

void main() {
    vec3 faces = vec3(face(vec3(-1, 0, 0)), face(vec3(0, 1, 0)), face(vec3(0, 0, -1)));
    vec3 layers = vec3(layer(3.0), layer(0.0), layer(2.0));
    Color = vec4(UV.x < 0.5 ? faces : layers, 1.0);
}
