#version 330 core
// The debug views that need no inputs, and so work with any vertex shader: depth, back faces, overdraw and wireframe.

// The distances along the view that are shown as brightest and as darkest.
uniform vec2 hotset_DepthRange;
// The near and far planes if the view is orthographic, and otherwise zero.
uniform vec2 hotset_OrthoRange;

out vec4 FragColor;

void main() {
    const vec3 FRONT_COLOR = vec3(0.35, 0.55, 1.0);
    const vec3 BACK_COLOR = vec3(1.0, 0.1, 0.1);
    // Each layer of overdraw adds this, so the picture runs from red through yellow to white.
    const vec3 LAYER_COLOR = vec3(0.25, 0.1, 0.04);
    const vec3 WIRE_COLOR = vec3(0.05);

    // In perspective, `gl_FragCoord.w` is one over the distance along the view.
    bool isOrthographic = hotset_OrthoRange.y > 0.0;
    float viewDistance =
        isOrthographic ? mix(hotset_OrthoRange.x, hotset_OrthoRange.y, gl_FragCoord.z) : 1.0 / gl_FragCoord.w;
    float shareOfRange = (viewDistance - hotset_DepthRange.x) / (hotset_DepthRange.y - hotset_DepthRange.x);
    float nearness = mix(1.0, 0.1, clamp(shareOfRange, 0.0, 1.0));
#if defined(HOTSET_SHOW_DEPTH)
    FragColor = vec4(vec3(nearness), 1.0);
#elif defined(HOTSET_SHOW_BACKFACES)
    FragColor = vec4((gl_FrontFacing ? FRONT_COLOR : BACK_COLOR) * (0.5 + 0.5 * nearness), 1.0);
#elif defined(HOTSET_SHOW_OVERDRAW)
    FragColor = vec4(LAYER_COLOR, 1.0);
#else
    FragColor = vec4(WIRE_COLOR, 1.0);
#endif
}
