#version 330 core
// Both layers, tone mapped.

#include <hotset/layers.glsl>

out vec4 FragColor;

void main() {
    // Sample by sample, or the edge of a bright thing would stay jagged.
    vec4 sum = vec4(0.0);
    for (int index = 0; index < hotset_Samples; index++) sum += hotset_toPicture(hotset_merge(index, 1));
    FragColor = sum / float(hotset_Samples);
}
