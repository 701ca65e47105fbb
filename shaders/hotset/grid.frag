#version 330 core
// The ground grid at y = 0, with lines at the powers of ten that suit the eye's height.

#include <hotset/plane.glsl>

in vec2 UV;
out vec4 FragColor;

float lines(vec2 cells) {
    vec2 perPixel = fwidth(cells);
    vec2 pixelsAway = abs(fract(cells + 0.5) - 0.5) / perPixel;
    float crowding = smoothstep(0.03, 0.3, max(perPixel.x, perPixel.y));
    return (1.0 - min(min(pixelsAway.x, pixelsAway.y), 1.0)) * (1.0 - crowding);
}

void main() {
    float along;
    vec3 fromEye = hotset_toPlane(UV, 0.0, along);
    vec2 ground = hotset_Eye.xz + fromEye.xz;
    float reach = hotset_TurnAndProject[3].w == 1.0 ? length(hotset_Rays[1]) : abs(hotset_Eye.y);
    float spacing = pow(10.0, floor(log(max(reach, 1e-6)) / log(10.0) - 0.3));
    float strength = max(0.3 * lines(ground / spacing), 0.6 * lines(ground / spacing / 10.0));
    if (!(along > 0.0)) discard;

    gl_FragDepth = hotset_depthOf(fromEye * 0.998);
    FragColor = vec4(vec3(0.75), strength);
}
