#version 330 core
#include <hotset/color.glsl>
#include <hotset/tonemap.glsl>

in vec2 UV;
out vec4 FragColor;

uniform sampler2D Light, Glow;
uniform float Strength = 0.4; // range 0 2

void main() {
    vec3 light = texture(Light, UV).rgb + Strength * texture(Glow, UV).rgb;
    FragColor = vec4(linearToSrgb(tonemapReinhard(light)), 1.0);
}
