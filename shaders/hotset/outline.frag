#version 330 core
// A line around whatever was drawn into a depth image.

out vec4 FragColor;

uniform sampler2D hotset_Image;

float covered(ivec2 offset) {
    ivec2 size = textureSize(hotset_Image, 0);
    ivec2 pixel = ivec2(gl_FragCoord.xy) + offset * max(2, size.y / 400);
    return float(texelFetch(hotset_Image, clamp(pixel, ivec2(0), size - 1), 0).r < 1.0);
}

void main() {
    float around = covered(ivec2(1, 0)) + covered(ivec2(-1, 0)) + covered(ivec2(0, 1)) + covered(ivec2(0, -1));
    FragColor = vec4(1.0, 0.63, 0.15, min(around, 1.0) * (1.0 - covered(ivec2(0))));
}
