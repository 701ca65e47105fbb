#version 330 core
// Try it: change a number, save, and watch. A typo shows an error and leaves the picture as it was.
#include <hotset/color.glsl>
#include "air.glsl"

in vec3 WorldPos;
in vec3 WorldNormal;
in vec2 UV;
out vec4 FragColor;

uniform sampler2D Surface; // the ground, with the clouds in its alpha
uniform vec3 CameraPos;
uniform vec3 SunDirection;
uniform vec3 SunColor;
uniform float Time;
uniform float Clouds = 0.9; // range 0 1

void main() {
    vec3 normal = normalize(WorldNormal);
    vec3 toEye = normalize(CameraPos - WorldPos);

    vec3 ground = srgbToLinear(texture(Surface, UV).rgb);
    float cloud = texture(Surface, UV - vec2(Time * 0.003, 0.0)).a * Clouds;
    float sea = step(ground.r * 3.0, ground.b) * (1.0 - cloud);

    float day = max(dot(normal, SunDirection), 0.0);
    float glint = pow(max(dot(normal, normalize(SunDirection + toEye)), 0.0), 90.0) * sea * 0.35;
    vec3 light = (mix(ground, vec3(0.9), cloud) * (day + 0.012) + glint * day) * SunColor;

    // There is more air in the way towards the rim.
    float rim = pow(1.0 - clamp(dot(normal, toEye), 0.0, 1.0), 2.5);
    light += airGlow(normal, SunDirection) * rim;

    FragColor = vec4(linearToSrgb(light), 1.0);
}
