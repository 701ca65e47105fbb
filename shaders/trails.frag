#version 330 core
// Feedback: a spark leaves a trail. Open it by itself, or add it to a scene's `post`.
#include <hotset/color.glsl>

in vec2 UV;
out vec4 FragColor;

uniform sampler2D SceneColor;
uniform sampler2D PreviousFrame;
uniform vec2 Resolution;
uniform float Time;
uniform float DeltaTime;
uniform float HalfLife = 1.0; // range 0.05 4

vec2 spark(float time) {
    return Resolution * (0.5 + 0.38 * sin(time * vec2(2.3, 3.1)));
}

void main() {
    // The distance to the stretch that it flew since the last frame, so that the trail has no gaps.
    vec2 from = spark(Time - DeltaTime), flown = spark(Time) - from, here = gl_FragCoord.xy - from;
    float away = distance(here, flown * clamp(dot(here, flown) / max(dot(flown, flown), 0.001), 0.0, 1.0));
    vec3 fresh = hsvToRgb(vec3(Time * 0.1, 0.7, 1.0 - smoothstep(0.004, 0.012, away / Resolution.y)));

    vec3 faded = texture(PreviousFrame, UV).rgb * exp2(-DeltaTime / HalfLife);
    FragColor = vec4(max(max(faded, fresh), texture(SceneColor, UV).rgb), 1.0);
}
