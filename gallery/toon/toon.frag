#version 330 core
#include <hotset/lights.glsl>

in vec3 WorldPos;
in vec3 WorldNormal;
out vec4 FragColor;

uniform vec3 Paint;                           // color
uniform vec3 Shade = vec3(0.2, 0.18, 0.32);   // color
uniform float Bands = 4.0;                    // range 1 10

void main() {
    vec3 normal = normalize(WorldNormal);
    vec3 sum = Shade;
    for (int index = 0; index < lightCount(WorldPos); index++) {
        // A light's colour has its falloff and its shadow in it.
        LightSample light = sampleLight(index, WorldPos, normal);
        vec3 arriving = light.color * max(dot(normal, light.direction), 0.0);
        // Round the strength to a few bands, and keep the hue.
        float strength = max(max(arriving.r, arriving.g), max(arriving.b, 1e-6));
        sum += arriving / strength * min(round(strength * Bands) / Bands, 0.75);
    }
    FragColor = vec4(Paint * sum, 1.0);
}
