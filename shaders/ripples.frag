// In Shadertoy's dialect: `hotset shaders/ripples.frag`, then drag with the left button.

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 point = fragCoord / iResolution.y;
    vec2 first = iResolution.xy / iResolution.y * vec2(0.35, 0.5);
    vec2 second = (iMouse.x > 0.0 ? iMouse.xy : iResolution.xy * vec2(0.65, 0.5)) / iResolution.y;

    float wave = sin(distance(point, first) * 70.0 - iTime * 4.0) + sin(distance(point, second) * 70.0 - iTime * 4.0);
    fragColor = vec4(mix(vec3(0.02, 0.1, 0.25), vec3(0.5, 0.9, 1.0), smoothstep(-0.5, 2.0, wave)), 1.0);
}
