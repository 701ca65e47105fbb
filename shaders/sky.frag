#version 330 core
#include <hotset/noise.glsl>

in vec3 Direction;
in vec2 UV;
out vec4 FragColor;

uniform sampler2D Nebula;
uniform float Stars = 0.12; // range 0 1

void main() {
    // Space is cut into cells, and a few of them have a star in the middle.
    vec3 point = normalize(Direction) * 130.0;
    float chance = cellNoise(point);
    float brightness = pow(max(1.0 - chance / max(Stars, 0.001), 0.0), 3.0);
    float star = (1.0 - smoothstep(0.0, 0.3, length(fract(point) - 0.5))) * brightness * 2.5;
    vec3 tint = mix(vec3(0.7, 0.8, 1.0), vec3(1.0, 0.85, 0.7), fract(chance * 971.0));

    FragColor = vec4(texture(Nebula, UV).rgb + star * tint, 1.0);
}
