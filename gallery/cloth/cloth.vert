#version 430 core
#include "cloth.glsl"

in vec3 Position;
out vec3 WorldNormal;

layout(std430) readonly buffer Cloth { Point points[]; };
uniform mat4 ViewMatrix, ProjectionMatrix;

void main() {
    ivec2 cell = ivec2(round((Position.xz + 0.5) * float(SIDE - 1)));
    vec3 across = points[indexOf(cell + ivec2(1, 0))].now - points[indexOf(cell - ivec2(1, 0))].now;
    vec3 down = points[indexOf(cell + ivec2(0, 1))].now - points[indexOf(cell - ivec2(0, 1))].now;
    WorldNormal = normalize(cross(down, across));
    gl_Position = ProjectionMatrix * ViewMatrix * vec4(points[indexOf(cell)].now, 1.0);
}
