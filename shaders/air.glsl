#pragma once
// Shared by the planet and its atmosphere: saving this file rebuilds both.

uniform float Haze = 0.5;                     // range 0 1
uniform vec3 AirColor = vec3(0.2, 0.45, 1.0); // color

// The light that the air scatters above a point of the planet.
vec3 airGlow(vec3 up, vec3 toSun) {
    float height = dot(up, toSun);
    vec3 color = mix(vec3(1.0, 0.4, 0.2), AirColor, smoothstep(-0.35, 0.15, height));
    return color * smoothstep(-0.4, 0.6, height) * Haze * 1.6;
}
