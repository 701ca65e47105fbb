#version 330 core

in vec3 Position;
out vec4 ClipNow, ClipBefore;

uniform mat4 WorldViewProjectionMatrix, PreviousViewProjectionMatrix, PreviousWorldMatrix;

void main() {
    ClipNow = WorldViewProjectionMatrix * vec4(Position, 1.0);
    ClipBefore = PreviousViewProjectionMatrix * PreviousWorldMatrix * vec4(Position, 1.0);
    gl_Position = ClipNow;
}
