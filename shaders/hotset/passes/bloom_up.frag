#version 330 core
// Doubles the size of one step of the bloom with a tent filter, and blends it into the next larger step.

in vec2 UV;
out vec4 FragColor;

uniform sampler2D hotset_Image;

// Each step keeps this share of the light for the wider steps, which gives a glow a bright core and a long tail.
const float WIDER_SHARE = 0.7;

void main() {
    vec2 texel = 1.0 / vec2(textureSize(hotset_Image, 0));
    vec3 sum = vec3(0.0);
    for (int tap = 0; tap < 9; tap++) {
        vec2 offset = vec2(tap % 3 - 1, tap / 3 - 1);
        float weight = (2.0 - abs(offset.x)) * (2.0 - abs(offset.y)) / 16.0;
        sum += textureLod(hotset_Image, UV + offset * texel, 0.0).rgb * weight;
    }
    FragColor = vec4(sum, WIDER_SHARE);
}
