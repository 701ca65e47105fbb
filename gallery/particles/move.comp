#version 430 core
#include <hotset/noise.glsl>

layout(local_size_x = 64) in;

// A block gets the buffer of its name. Each particle has a position, and the seconds that it has left.
layout(std430) buffer Particles { vec4 particles[]; };

uniform float Time, DeltaTime;
uniform float Swirl = 1.5; // range 0 4

void main() {
    float index = float(gl_GlobalInvocationID.x);
    vec4 particle = particles[gl_GlobalInvocationID.x];
    if (particle.w <= 0.0) {
        float angle = 6.283 * cellNoise(vec2(index, 1.0));
        vec3 jitter = vec3(cellNoise(vec2(index, 2.0)), cellNoise(vec2(index, 3.0)), cellNoise(vec2(index, 4.0)));
        particle = vec4(1.5 * vec3(cos(angle), 0.0, sin(angle)) + 0.2 * (jitter - 0.5), 1.0 + 3.0 * jitter.x);
    }
    // No part of this flow depends on its own axis, so it neither gathers nor scatters them.
    vec3 at = particle.xyz * 2.0 + 0.3 * Time;
    vec3 flow = Swirl * 0.3 * (sin(at.yzx) + cos(at.zxy)) + 0.5 * vec3(-particle.z, 0.0, particle.x);
    particles[gl_GlobalInvocationID.x] = particle + vec4(flow, -1.0) * min(DeltaTime, 0.05);
}
