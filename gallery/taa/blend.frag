#version 330 core

in vec2 UV;
out vec4 FragColor;

uniform sampler2D Current, Motion, History;
uniform vec2 Resolution;
uniform float NewShare = 0.1; // range 0.02 1

void main() {
    // Look at the neighbours for their range of colours, and for the longest motion, so that an edge moves as a whole.
    vec3 lowest = vec3(1.0);
    vec3 highest = vec3(0.0);
    vec2 motion = vec2(0.0);
    for (int tap = 0; tap < 9; tap++) {
        vec2 uv = UV + vec2(tap % 3 - 1, tap / 3 - 1) / Resolution;
        lowest = min(lowest, texture(Current, uv).rgb);
        highest = max(highest, texture(Current, uv).rgb);
        vec2 nearbyMotion = texture(Motion, uv).xy;
        motion = length(nearbyMotion) > length(motion) ? nearbyMotion : motion;
    }
    // A past colour outside that range belongs to something that has gone, and would leave a ghost.
    vec4 history = texture(History, UV - motion);
    vec3 past = clamp(history.rgb, lowest, highest);
    // The history's alpha is 0 until it has been written once.
    FragColor = vec4(mix(past, texture(Current, UV).rgb, max(NewShare, 1.0 - history.a)), 1.0);
}
