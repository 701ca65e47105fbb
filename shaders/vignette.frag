#version 330 core
// A post pass that darkens the corners.

in vec2 UV;
out vec4 FragColor;

uniform sampler2D SceneColor;
uniform float Strength = 0.5; // range 0 1

void main() {
    vec4 scene = texture(SceneColor, UV);
    FragColor = vec4(scene.rgb * (1.0 - Strength * smoothstep(0.3, 0.8, distance(UV, vec2(0.5)))), scene.a);
}
