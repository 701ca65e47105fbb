#version 430
layout(local_size_x = 8, local_size_y = 8) in;
layout(std430) readonly buffer Totals { uint sum; };
layout(rgba32f) writeonly uniform image2D Result;

void main() {
    imageStore(Result, ivec2(gl_GlobalInvocationID.xy), vec4(float(sum) / 255.0, 0.0, 1.0, 1.0));
}
