#version 330 core
#include <hotset/lights.glsl>
#include "waves.glsl"

in vec3 WorldPos;
out vec4 FragColor;

uniform sampler2D Reflection;
uniform vec2 Resolution;
uniform vec3 CameraPos;
uniform vec3 Water = vec3(0.1, 0.42, 0.47); // color

void main() {
    // Waves that are shorter than a few pixels would only flicker.
    vec3 wave = waves(WorldPos.xz, 2.0 * length(fwidth(WorldPos.xz)));
    vec3 normal = normalize(vec3(-wave.x, 1.0, -wave.z));
    vec3 toEye = normalize(CameraPos - WorldPos);

    // Light 0 is the sun. Its colour has the shadows in it.
    LightSample sun = sampleLight(0, WorldPos, vec3(0.0, 1.0, 0.0));
    vec3 body = srgbToLinear(Water) * (0.2 + sun.linearColor * max(dot(normal, sun.direction), 0.0));
    vec3 glint = 30.0 * sun.linearColor * pow(max(dot(normal, normalize(sun.direction + toEye)), 0.0), 600.0);

    // The mirror shows at each pixel what flat water would reflect there. The slope shifts that a little.
    vec2 shift = vec2(0.1, 0.2) * normal.xz;
    vec3 reflection = texture(Reflection, gl_FragCoord.xy / Resolution + shift).rgb;
    // Schlick's approximation says how much is reflected, which is most at a grazing angle.
    float fresnel = mix(0.04, 1.0, pow(1.0 - max(dot(normal, toEye), 0.0), 5.0));
    FragColor = vec4(toScreen(mix(body, reflection + glint, fresnel)), 1.0);
}
