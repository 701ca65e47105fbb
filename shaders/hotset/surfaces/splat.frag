#version 330 core
// Fades a splat's colour by a Gaussian. Splats are trained to blend in sRGB with their lighting baked in, so the colour
// is ready for the screen.

#include <hotset/color.glsl>

// This is above 0 if the target holds linear light.
uniform float hotset_LinearGain;

flat in vec4 hotset_Tint;
// The offset from the splat's centre, in standard deviations.
in vec2 hotset_Offset;

out vec4 FragColor;

#ifdef HOTSET_DEPTH_ONLY
// Only a splat's dense middle counts as a surface.
const float LEAST_ALPHA = 0.2;
#else
const float LEAST_ALPHA = 1.0 / 255.0;
#endif

void main() {
    float alpha = hotset_Tint.a * exp(-0.5 * dot(hotset_Offset, hotset_Offset));
    if (alpha < LEAST_ALPHA) {
        discard;
    }
    FragColor = vec4(hotset_LinearGain > 0.0 ? srgbToLinear(hotset_Tint.rgb) : hotset_Tint.rgb, alpha);
}
