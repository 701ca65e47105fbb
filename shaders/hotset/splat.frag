#version 330 core
// Splats are trained to blend in sRGB, with their light in them, so they are ready for the screen.

flat in vec4 hotset_Tint;
in vec2 hotset_Offset;

out vec4 FragColor;

void main() {
    float alpha = hotset_Tint.a * exp(-0.5 * dot(hotset_Offset, hotset_Offset));
#ifdef HOTSET_DEPTH_ONLY
    if (alpha < 0.2) discard;
#else
    if (alpha < 1.0 / 255.0) discard;
#endif
    FragColor = vec4(hotset_Tint.rgb, alpha);
}
