#version 330 core
// Halves the light's size with 13 bilinear reads, which keep a small highlight from flickering as it moves:
// Jimenez, "Next Generation Post Processing in Call of Duty: Advanced Warfare" (2014).

#include <hotset/lighting.glsl>

in vec2 UV;
out vec4 FragColor;

uniform sampler2D hotset_Image;

vec4 lightAt(vec2 offset) {
    vec4 light = textureLod(hotset_Image, UV + offset / vec2(textureSize(hotset_Image, 0)), 0.0);
    // Negative light stays. It is how a pure colour for the screen comes through tone mapping, which would whiten it.
    return clamp(hotset_withoutNan(light), -1e30, 1e30);
}

void main() {
    // Half of the weight is on the four nearest reads, and half on a tent of 3 by 3 around them.
    vec4 sum = vec4(0.0);
    for (int tap = 0; tap < 4; tap++) {
        sum += lightAt(vec2(tap & 1, tap >> 1) * 2.0 - 1.0) / 8.0;
    }
    for (int tap = 0; tap < 9; tap++) {
        vec2 offset = vec2(tap % 3 - 1, tap / 3 - 1);
        sum += lightAt(2.0 * offset) * (2.0 - abs(offset.x)) * (2.0 - abs(offset.y)) / 32.0;
    }
    FragColor = sum;
}
