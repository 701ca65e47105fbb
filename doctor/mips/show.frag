#version 330 core
uniform sampler2D Checks;
in vec2 UV;
out vec4 Color;

void main() {
    // Each pixel lands on the middle of a texel, so without mips the result is black or white.
    vec4 distant = texture(Checks, floor(gl_FragCoord.xy) + 0.125);
    Color = UV.x < 0.5 ? textureLod(Checks, vec2(0.125), 0.0) : distant;
}
