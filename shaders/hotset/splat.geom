#version 330 core
// A quad around each splat that can be seen.

layout(points) in;
layout(triangle_strip, max_vertices = 4) out;

in vec4 hotset_Color[];
in vec4 hotset_Axes[];

flat out vec4 hotset_Tint;
// In standard deviations from its centre.
out vec2 hotset_Offset;

void main() {
    vec4 centre = gl_in[0].gl_Position, axes = hotset_Axes[0];
    // Further out it would change no byte.
    float reach = min(sqrt(2.0 * log(max(255.0 * hotset_Color[0].a, 1.0))), 3.0);
    vec2 extent = reach * (abs(axes.xy) + abs(axes.zw));
    if (reach == 0.0 || abs(centre.z) > centre.w || any(greaterThan(abs(centre.xy) - extent, centre.ww))) return;
    for (int corner = 0; corner < 4; corner++) {
        vec2 offset = reach * vec2(corner % 2 * 2 - 1, corner / 2 * 2 - 1);
        hotset_Tint = hotset_Color[0];
        hotset_Offset = offset;
        gl_Position = centre + vec4(offset.x * axes.xy + offset.y * axes.zw, 0.0, 0.0);
        EmitVertex();
    }
}
