#version 330 core
#include "waves.glsl"

in vec3 Position;
out vec3 WorldPos;

uniform mat4 WorldMatrix, ViewMatrix, ProjectionMatrix;

void main() {
    WorldPos = (WorldMatrix * vec4(Position, 1.0)).xyz;
    // The grid's outer squares are stretched to the horizon, and are too coarse for short waves.
    float stretch = 1.0 + 60.0 * pow(2.0 * max(abs(Position.x), abs(Position.z)), 16.0);
    WorldPos.xz *= stretch;
    WorldPos.y += waves(WorldPos.xz, 0.5 * stretch).y;
    gl_Position = ProjectionMatrix * ViewMatrix * vec4(WorldPos, 1.0);
}
