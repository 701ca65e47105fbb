#version 330 core
// This declares the inputs, such as UV, and brings in the built-in material with all of the scene's light.
#include <hotset/material.glsl>

out vec4 FragColor;

// Click the ball to get widgets for these. The comments shape them.
uniform vec3 Paint;          // color
uniform float Stripes = 4.0; // range 1 20

void main() {
    vec3 color = fract(UV.y * Stripes) < 0.5 ? Paint : vec3(0.95);
    Surface surface = meshSurface();
    surface.baseColor.rgb = srgbToLinear(color);
    surface.roughness = 0.3;
    FragColor = finish(surface);
}
