#version 330 core
#include <hotset/color.glsl>

in vec2 UV;
out vec4 FragColor;

uniform sampler2D Positions, Normals, Albedo, Occlusion;
uniform vec2 Resolution;
uniform float Time;

const int LAMPS = 6;

void main() {
    vec4 position = texture(Positions, UV);
    if (position.w == 0.0) discard;
    vec3 normal = texture(Normals, UV).xyz;

    // Four reads between texels average a block of four by four.
    float open = 0.0;
    for (int corner = 0; corner < 4; corner++) {
        open += 0.25 * texture(Occlusion, UV + (vec2(corner & 1, corner >> 1) * 2.0 - 0.5) / Resolution).r;
    }
    vec3 light = vec3(0.35) * open * open;
    for (int lamp = 0; lamp < LAMPS; lamp++) {
        float share = float(lamp) / float(LAMPS), angle = 6.283 * share + 0.4 * Time;
        vec3 toLamp = vec3(2.8 * cos(angle), 1.2, 2.8 * sin(angle)) - position.xyz;
        light += hsvToRgb(vec3(share, 0.8, 0.9)) * max(dot(normal, normalize(toLamp)), 0.0) / dot(toLamp, toLamp);
    }
    FragColor = vec4(linearToSrgb(srgbToLinear(texture(Albedo, UV).rgb) * light), 1.0);
}
