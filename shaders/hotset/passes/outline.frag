#version 330 core
// Outlines the selection: a pixel is coloured if the selection covers a neighbour of it, but not the pixel itself.

// A depth image into which only the selection was drawn.
uniform sampler2D hotset_Image;

out vec4 FragColor;

// Returns 1 if the selection covers the pixel that is one line's width away in a direction, and otherwise 0.
float coverage(ivec2 direction) {
    ivec2 size = textureSize(hotset_Image, 0);
    int lineWidth = max(2, size.y / 400);
    ivec2 pixel = clamp(ivec2(gl_FragCoord.xy) + direction * lineWidth, ivec2(0), size - 1);
    return float(texelFetch(hotset_Image, pixel, 0).r < 1.0);
}

void main() {
    const vec3 ORANGE = vec3(1.0, 0.63, 0.15);

    float neighbours = coverage(ivec2(1, 0)) + coverage(ivec2(-1, 0)) + coverage(ivec2(0, 1)) + coverage(ivec2(0, -1));
    FragColor = vec4(ORANGE, min(neighbours, 1.0) * (1.0 - coverage(ivec2(0))));
}
