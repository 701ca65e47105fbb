#version 330 core

in vec3 Position;
in vec3 Normal;

uniform mat4 WorldMatrix, ViewMatrix, ProjectionMatrix;
uniform mat3 NormalMatrix;
uniform float Width = 0.025; // range 0 0.1

void main() {
    vec3 world = (WorldMatrix * vec4(Position, 1.0)).xyz + Width * normalize(NormalMatrix * Normal);
    gl_Position = ProjectionMatrix * ViewMatrix * vec4(world, 1.0);
}
