#version 330 core
out vec4 Color;

void main() {
    Color = vec4(0.0);
    // The loop would end after 30 million turns, so that a GPU survives if the shader is drawn after all.
    int turns = 0;
    for (int i = 0; i < 10; i) {
        Color += 0.1;
        if (++turns > 30000000) break;
    }
}
