#version 330 core
// Traces the reflections and the glass of a moving picture, with one short path for each pixel and layer.

#define HOTSET_ENDS_IN_CACHE
#include <hotset/first_vertex.glsl>

// Exposed light, and in alpha how noisy it is.
out vec4 FragColor;

uniform int Layer;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    hotset_GuideTexel guide = hotset_guideAt(pixel);
    bool isGlass = guide.thirdLobe == hotset_CLEAR_LOBE;
    float roughness = Layer != hotset_GLOSS_LAYER && !isGlass ? guide.thirdValue : guide.roughness;
    bool hasLobe = Layer == hotset_GLOSS_LAYER ? guide.hasGloss
        : isGlass || (Layer == hotset_THIRD_LAYER && guide.thirdLobe == hotset_COAT_LOBE);
    FragColor = vec4(0.0);
    if (guide.viewDistance == 0.0 || !hasLobe || roughness >= hotset_ROUGHEST_REFLECTION) {
        return;
    }
    hotset_startTracing(pixel, 0);
    // Each block of 4 by 4 pixels covers the lobe evenly, so that the denoiser leaves little.
    vec2 point = (vec2(pixel & 3) + vec2(pixel.yx & 3) * 0.25 + 0.125) * vec2(0.25, 0.23);
    hotset_Path path =
        hotset_traceLobe(hotset_firstVertex(pixel, vec2(0.0)), min(Layer, hotset_THIRD_LAYER), point.xyxy);
    vec3 light = min(path.light * hotset_ExposureFactor, hotset_BRIGHTEST_STORED);
    FragColor.rgb = Layer == hotset_SUN_LAYER ? vec3(0.0, path.missed, 0.0) : light;
    FragColor.a = (luminance(FragColor.rgb) + 0.5) * (isGlass ? 0.02 + 8.0 * roughness : 8.0 * roughness);
}
