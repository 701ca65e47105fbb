#version 330 core

in vec3 WorldPos;
in vec3 WorldNormal;

layout(location = 0) out vec4 Position;
layout(location = 1) out vec4 Normal;
layout(location = 2) out vec4 Color;

uniform vec3 Tint; // color

void main() {
    // The targets are cleared to zero, so w says whether anything is here.
    Position = vec4(WorldPos, 1.0);
    Normal = vec4(normalize(WorldNormal), 0.0);
    Color = vec4(Tint, 1.0);
}
