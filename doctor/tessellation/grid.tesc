#version 400 core
layout(vertices = 4) out;

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    for (int edge = 0; edge < 4; edge++) gl_TessLevelOuter[edge] = 4.0;
    gl_TessLevelInner[0] = gl_TessLevelInner[1] = 4.0;
}
