#version 330 core
// The debug views that need no inputs, and so go with any vertex shader.

uniform vec2 hotset_DepthRange;
// The near and far planes, if the view is orthographic.
uniform vec2 hotset_OrthoRange;
out vec4 FragColor;

void main() {
    float along = hotset_OrthoRange.y > 0.0 ? mix(hotset_OrthoRange.x, hotset_OrthoRange.y, gl_FragCoord.z) : 1.0 / gl_FragCoord.w;
    float away = (along - hotset_DepthRange.x) / (hotset_DepthRange.y - hotset_DepthRange.x);
    float nearness = mix(1.0, 0.1, clamp(away, 0.0, 1.0));
#if defined(HOTSET_SHOW_DEPTH)
    FragColor = vec4(vec3(nearness), 1.0);
#elif defined(HOTSET_SHOW_BACKFACES)
    FragColor = vec4((gl_FrontFacing ? vec3(0.35, 0.55, 1.0) : vec3(1.0, 0.1, 0.1)) * (0.5 + 0.5 * nearness), 1.0);
#elif defined(HOTSET_SHOW_OVERDRAW)
    FragColor = vec4(0.25, 0.1, 0.04, 1.0);
#else
    FragColor = vec4(0.05, 0.05, 0.05, 1.0);
#endif
}
