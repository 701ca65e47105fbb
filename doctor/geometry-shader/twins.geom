#version 330 core
layout(triangles) in;
layout(triangle_strip, max_vertices = 6) out;
out vec3 Tint;

void main() {
    for (int twin = 0; twin < 2; twin++) {
        for (int corner = 0; corner < 3; corner++) {
            gl_Position = vec4(gl_in[corner].gl_Position.xy * 0.5 + vec2(float(twin) - 0.5, 0.0), 0.0, 1.0);
            Tint = vec3(1 - twin, twin, 0);
            EmitVertex();
        }
        EndPrimitive();
    }
}
