#version 330 core
#include <hotset/noise.glsl>

in vec2 UV;
out vec4 Open;

uniform sampler2D Positions, Normals;
uniform mat4 ViewMatrix, ProjectionMatrix;
uniform float Radius = 0.6; // range 0.05 2

const int SAMPLES = 16;

void main() {
    vec3 position = texture(Positions, UV).xyz, normal = texture(Normals, UV).xyz;
    // The pattern repeats every four pixels, so that the blur in lighting.frag removes it.
    float twist = 6.283 * cellNoise(mod(gl_FragCoord.xy, 4.0));
    float hidden = 0.0;
    for (int index = 0; index < SAMPLES; index++) {
        // A point of a spiral over a sphere, pushed out to the side that the surface faces.
        float along = (float(index) + 0.5) / float(SAMPLES), angle = twist + 2.4 * float(index);
        float height = 2.0 * fract(along * 5.0) - 1.0;
        vec3 spiral = vec3(sqrt(1.0 - height * height) * vec2(cos(angle), sin(angle)), height);
        vec4 point = ViewMatrix * vec4(position + (spiral + 1.1 * normal) * 0.5 * Radius * along, 1.0);

        // It is hidden if the surface that the camera sees there is a little nearer.
        vec4 clip = ProjectionMatrix * point;
        vec4 surface = texture(Positions, clip.xy / clip.w * 0.5 + 0.5);
        float nearer = (ViewMatrix * surface).z - point.z;
        hidden += surface.w * step(0.01, nearer) * (1.0 - smoothstep(Radius, 2.0 * Radius, nearer));
    }
    Open = vec4(vec3(1.0 - hidden / float(SAMPLES)), 1.0);
}
