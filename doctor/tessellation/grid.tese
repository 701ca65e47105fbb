#version 400 core
layout(quads) in;
out vec3 Tint;

void main() {
    gl_Position = vec4(gl_TessCoord.xy * 2.0 - 1.0, 0.0, 1.0);
    Tint = vec3(0.0, length(gl_Position.xy) < 0.1 ? 1.0 : 0.0, 1.0);
}
