#version 330 core
#include <hotset/noise.glsl>

in vec2 UV;
out vec4 FragColor;

uniform sampler2D SceneColor, SceneDepth;
uniform sampler3D Noise;
uniform mat4 ViewMatrix, ProjectionMatrix;
uniform vec3 CameraPos, SunDirection, SunColor;
uniform float Time;
uniform float Coverage = 0.47; // range 0.2 0.8
uniform float Density = 1.2;   // range 0 4

// The clouds lie between these heights, and fade out at this distance.
const float BOTTOM = 18.0, TOP = 34.0, REACH = 320.0;
const int STEPS = 64;
const vec3 SKY_LIGHT = vec3(0.2, 0.27, 0.4);

float densityAt(vec3 position) {
    position.x += 60.0 + Time;
    float shape = textureLod(Noise, position / 130.0, 0.0).r - 0.12 * (textureLod(Noise, position / 21.0, 0.0).r - 0.5);
    // The clouds have flat bottoms, and grow narrower towards the top.
    float height = (position.y - BOTTOM) / (TOP - BOTTOM);
    float narrowing = 0.25 * height * height + 0.2 * smoothstep(0.12, 0.0, height);
    return Density * clamp((shape - narrowing - (1.0 - Coverage)) * 12.0, 0.0, 1.0);
}

// Returns the share of the sun's light that reaches a point. The second, slower term stands for light that has bounced.
float sunlightAt(vec3 position) {
    float depth = 0.0;
    for (float away = 0.5; away < 12.0; away *= 2.2) {
        depth += densityAt(position + SunDirection * away) * away * 0.8;
    }
    return 0.6 * exp(-depth) + 0.4 * exp(-0.15 * depth);
}

void main() {
    // The ray ends at the surface that the depth buffer has for this pixel.
    float depth = texture(SceneDepth, UV).r;
    vec4 surface = inverse(ProjectionMatrix * ViewMatrix) * vec4(vec3(UV, depth) * 2.0 - 1.0, 1.0);
    vec3 toSurface = surface.xyz / surface.w - CameraPos;
    vec3 ray = normalize(toSurface);
    vec2 crossings = (vec2(BOTTOM, TOP) - CameraPos.y) / ray.y;
    float start = max(min(crossings.x, crossings.y), 0.0);
    float end = min(max(crossings.x, crossings.y), depth < 1.0 ? length(toSurface) : REACH);

    // Each step hides a share of what lies behind it (Beer's law), and adds that share of its own light.
    vec3 light = vec3(0.0);
    float transmittance = 1.0;
    float stride = (end - start) / float(STEPS);
    float forwardGlow = 1.0 + 2.0 * pow(max(dot(ray, SunDirection), 0.0), 8.0);
    for (int index = 0; index < STEPS && stride > 0.0 && transmittance > 0.01; index++) {
        // A random offset turns bands into fine noise.
        float away = start + (float(index) + cellNoise(gl_FragCoord.xy)) * stride;
        vec3 position = CameraPos + ray * away;
        float opacity = 1.0 - exp(-densityAt(position) * smoothstep(REACH, 0.3 * REACH, away) * stride);
        if (opacity > 0.0) {
            light += transmittance * opacity * (SKY_LIGHT + 0.6 * SunColor * forwardGlow * sunlightAt(position));
            transmittance *= 1.0 - opacity;
        }
    }
    FragColor = vec4(texture(SceneColor, UV).rgb * transmittance + light, 1.0);
}
