#version 330 core
#include "air.glsl"

in vec3 WorldPos;
in vec3 WorldNormal;
out vec4 FragColor;

uniform vec3 CameraPos;
uniform vec3 SunDirection;

void main() {
    vec3 normal = normalize(WorldNormal);
    vec3 ray = normalize(WorldPos - CameraPos);

    // Where the ray passes closest to the planet, in radii of this shell.
    vec3 closest = normal - ray * dot(normal, ray);
    float density = pow(clamp((1.0 - length(closest)) / 0.14, 0.0, 1.0), 3.0);

    FragColor = vec4(airGlow(normalize(closest), SunDirection) * density * 1.3, 1.0);
}
