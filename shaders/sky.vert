#version 330 core

in vec3 Position;
in vec2 TexCoord;

out vec3 Direction;
out vec2 UV;

uniform mat4 WorldMatrix;
uniform mat4 ViewMatrix;
uniform mat4 ProjectionMatrix;

void main() {
    Direction = Position;
    UV = TexCoord;
    gl_Position = ProjectionMatrix * ViewMatrix * WorldMatrix * vec4(Position, 1.0);
}
