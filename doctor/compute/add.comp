#version 430
layout(local_size_x = 8) in;
layout(std430) buffer Totals { uint sum; };

void main() {
    atomicAdd(sum, gl_GlobalInvocationID.x);
}
