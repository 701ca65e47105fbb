#version 330 core
#include <hotset/noise.glsl>

in vec2 UV;
out vec4 Next;

// Red is the food, and green what feeds on it.
uniform sampler2D Chemicals;
uniform vec2 Resolution;
uniform vec2 mouse;
uniform vec4 iMouse;
uniform int Frame;
uniform float Feed = 0.037; // range 0.01 0.08
uniform float Kill = 0.06;  // range 0.04 0.07

void main() {
    // Four reads between texels weigh the three by three around this one.
    vec2 here = texture(Chemicals, UV).rg, around = vec2(0.0);
    for (int corner = 0; corner < 4; corner++) {
        around += 0.25 * texture(Chemicals, UV + (vec2(corner & 1, corner >> 1) - 0.5) / Resolution).rg;
    }
    float eaten = here.r * here.g * here.g;
    here += vec2(1.2, 0.6) * (around - here) + vec2(Feed * (1.0 - here.r) - eaten, eaten - (Feed + Kill) * here.g);

    if (Frame == 0) here = vec2(1.0, step(0.97, cellNoise(gl_FragCoord.xy / 6.0)));
    if (iMouse.z > 0.0 && length((UV - mouse) * Resolution) < 4.0) here.g = 0.5;
    Next = vec4(clamp(here, 0.0, 1.0), 0.0, 1.0);
}
