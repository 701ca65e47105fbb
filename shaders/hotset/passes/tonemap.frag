#version 330 core
// Mixes the bloom into the picture's linear light, and turns that into colours for the screen.

#include <hotset/lighting.glsl>

in vec2 UV;
out vec4 FragColor;

uniform sampler2D hotset_Image;
uniform sampler2D hotset_Bloom;
uniform float hotset_BloomShare;
uniform float hotset_IsTransparent;

void main() {
    vec4 light = texelFetch(hotset_Image, ivec2(gl_FragCoord.xy), 0);
#ifdef HOTSET_BLOOM
    light.rgb = mix(light.rgb, textureLod(hotset_Bloom, UV, 0.0).rgb, hotset_BloomShare);
#endif
    float coverage = mix(1.0, light.a, hotset_IsTransparent);
    FragColor = vec4(toScreen(light.rgb / max(coverage, 1e-6)), 1.0) * coverage;
}
