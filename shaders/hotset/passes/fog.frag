#version 330 core
// Lays fog over the sky and over all that is ready for the screen. The built-in material is drawn later, and fogs
// itself.

#include <hotset/fog.glsl>
#include <hotset/layers.glsl>
#include <hotset/view.glsl>

in vec2 UV;
out vec4 FragColor;

uniform HOTSET_LAYER SceneDepth;

void main() {
    float cover = 0.0;
    for (int index = 0; index < hotset_Samples; index++) {
        float depth = texelFetch(SceneDepth, ivec2(gl_FragCoord.xy), index).r;
        bool isBackground = depth == 1.0;
        vec3 position = hotset_pointAt(UV, isBackground ? hotset_HORIZON : hotset_viewDistance(depth));
        cover += (1.0 - hotset_fogTransmittance(position)) * (isBackground ? 1.0 - hotset_IsTransparent : 1.0);
    }
    FragColor = vec4(hotset_FogColor * hotset_ExposureFactor, cover / float(hotset_Samples));
}
