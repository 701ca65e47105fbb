#version 430 core

in vec3 Position;
out vec2 Corner;
out float Life;

layout(std430) readonly buffer Particles { vec4 particles[]; };
uniform mat4 ViewMatrix, ProjectionMatrix;

void main() {
    vec4 particle = particles[gl_InstanceID];
    Corner = Position.xy * 2.0;
    Life = particle.w;
    // The quad is added in view space, so that it faces the camera.
    gl_Position = ProjectionMatrix * (ViewMatrix * vec4(particle.xyz, 1.0) + vec4(Position * 0.04, 0.0));
}
