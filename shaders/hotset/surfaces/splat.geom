#version 330 core
// Turns each splat that can be seen into a quad around its ellipse.

layout(points) in;
layout(triangle_strip, max_vertices = 4) out;

in vec4 hotset_Color[];
in vec4 hotset_Axes[];

flat out vec4 hotset_Tint;
// The offset from the splat's centre, in standard deviations along its two axes.
out vec2 hotset_Offset;

void main() {
    const float MOST_DEVIATIONS = 3.0;

    // All three are in clip space.
    vec4 centre = gl_in[0].gl_Position;
    vec2 majorAxis = hotset_Axes[0].xy;
    vec2 minorAxis = hotset_Axes[0].zw;

    // The quad ends where the Gaussian's alpha falls below 1 / 255, since further out it would change no byte.
    float radius = min(sqrt(2.0 * log(max(255.0 * hotset_Color[0].a, 1.0))), MOST_DEVIATIONS);
    vec2 extent = radius * (abs(majorAxis) + abs(minorAxis));
    bool isOutOfView = abs(centre.z) > centre.w || any(greaterThan(abs(centre.xy) - extent, centre.ww));
    if (radius == 0.0 || isOutOfView) {
        return;
    }
    for (int corner = 0; corner < 4; corner++) {
        vec2 offset = radius * vec2(corner % 2 * 2 - 1, corner / 2 * 2 - 1);
        hotset_Tint = hotset_Color[0];
        hotset_Offset = offset;
        gl_Position = centre + vec4(offset.x * majorAxis + offset.y * minorAxis, 0.0, 0.0);
        EmitVertex();
    }
}
