#version 330 core

in vec4 ClipNow, ClipBefore;
out vec4 FragColor;

void main() {
    // This is how far the surface has moved since the frame before, in UVs.
    FragColor = vec4(0.5 * (ClipNow.xy / ClipNow.w - ClipBefore.xy / ClipBefore.w), 0.0, 1.0);
}
