#version 330 core
#include <hotset/pbr.glsl>

in vec3 WorldPos;
in vec3 WorldNormal;
in vec2 UV;
out vec4 FragColor;

// Click the ball to get widgets for these. The comments shape them.
uniform vec3 Paint;          // color
uniform float Stripes = 4.0; // range 1 20

void main() {
    vec3 color = fract(UV.y * Stripes) < 0.5 ? Paint : vec3(0.95);
    vec3 light = shade(WorldPos, WorldNormal, srgbToLinear(color), 0.0, 0.3);
    FragColor = vec4(toScreen(light), 1.0);
}
