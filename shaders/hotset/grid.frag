#version 330 core
// The ground grid at y = 0, with lines at the powers of ten that suit the eye's height.

in vec2 UV;
out vec4 FragColor;

uniform mat3 hotset_Rays;
uniform vec3 hotset_Eye;
uniform mat4 hotset_TurnAndProject;

float lines(vec2 cells) {
    vec2 perPixel = fwidth(cells);
    vec2 pixelsAway = abs(fract(cells + 0.5) - 0.5) / perPixel;
    float crowding = smoothstep(0.03, 0.3, max(perPixel.x, perPixel.y));
    return (1.0 - min(min(pixelsAway.x, pixelsAway.y), 1.0)) * (1.0 - crowding);
}

void main() {
    bool isOrthographic = hotset_TurnAndProject[3].w == 1.0;
    vec3 aside = isOrthographic ? hotset_Rays * vec3(UV * 2.0 - 1.0, 0.0) : vec3(0.0);
    vec3 ray = isOrthographic ? hotset_Rays[2] : hotset_Rays * vec3(UV * 2.0 - 1.0, 1.0);
    float along = -(hotset_Eye.y + aside.y) / ray.y;
    vec2 ground = hotset_Eye.xz + aside.xz + ray.xz * along;
    float reach = isOrthographic ? length(hotset_Rays[1]) : abs(hotset_Eye.y);
    float spacing = pow(10.0, floor(log(max(reach, 1e-6)) / log(10.0) - 0.3));
    float strength = max(0.3 * lines(ground / spacing), 0.6 * lines(ground / spacing / 10.0));
    if (!(along > 0.0)) discard;

    vec4 projected = hotset_TurnAndProject * vec4(aside + ray * along * 0.998, 1.0);
    gl_FragDepth = min(projected.z / projected.w * 0.5 + 0.5, 1.0);
    FragColor = vec4(vec3(0.75), strength);
}
