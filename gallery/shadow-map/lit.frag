#version 330 core

in vec3 WorldPos;
in vec3 WorldNormal;
out vec4 FragColor;

// A sampler gets the target of its name. A shadow sampler compares, and gives 1 where the point is nearer.
uniform sampler2DShadow ShadowMap;
uniform mat4 LampMatrix;
uniform vec3 LampPos;
uniform vec3 Tint;          // color
uniform float Bias = 0.003; // range 0 0.01

void main() {
    // From clip space, -1 to 1, to the map's 0 to 1.
    vec3 seen = (LampMatrix * vec4(WorldPos, 1.0)).xyz * 0.5 + 0.5;
    float lit = texture(ShadowMap, vec3(seen.xy, seen.z - Bias));
    float facing = max(dot(normalize(WorldNormal), normalize(LampPos)), 0.0);
    FragColor = vec4(Tint * (0.3 + 0.7 * lit * facing), 1.0);
}
