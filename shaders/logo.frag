#version 330 core
// A colour of our own, under the same light as the built-in material.
#include <hotset/pbr.glsl>

in vec3 WorldPos;
in vec3 WorldNormal;
out vec4 FragColor;

uniform float Time;
uniform vec3 Hot = vec3(1.0, 0.3, 0.08);    // color
uniform vec3 Hotter = vec3(1.0, 0.8, 0.25); // color
uniform float Glow = 0.12;                  // range 0 1

void main() {
    float heat = 0.5 + 0.5 * sin(WorldPos.x * 2.2 + WorldPos.y * 3.0 - Time);
    vec3 color = srgbToLinear(mix(Hot, Hotter, heat));
    vec3 light = shade(WorldPos, WorldNormal, color, 0.4, 0.35) + color * Glow;
    FragColor = vec4(toScreen(light), 1.0);
}
