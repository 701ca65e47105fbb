#pragma once
// From linear light of any strength to linear values from 0 to 1.

// Khronos PBR Neutral: base colours come through unchanged, and only highlights are compressed and whitened.
vec3 tonemapNeutral(vec3 color) {
    const float REFLECTANCE = 0.04, KNEE = 0.8 - REFLECTANCE, HEADROOM = 1.0 - KNEE, WHITENING = 0.15;
    float darkest = clamp(min(color.r, min(color.g, color.b)), 0.0, 2.0 * REFLECTANCE);
    color -= darkest - darkest * darkest / (4.0 * REFLECTANCE);
    // Up to the knee, the peak maps to itself and the rest changes nothing.
    float peak = max(max(color.r, max(color.g, color.b)), KNEE);
    float compressed = 1.0 - HEADROOM * HEADROOM / (peak - KNEE + HEADROOM);
    return mix(vec3(compressed), color * (compressed / peak), 1.0 / (1.0 + WHITENING * (peak - compressed)));
}

vec3 tonemapReinhard(vec3 color) {
    return color / (1.0 + abs(color));
}

// Stephen Hill's fit of the ACES reference and output transforms, after a gain of 1 / 0.6.
vec3 hotset_tonemapAces(vec3 color) {
    color = max(color, 0.0) / 0.6 * mat3(0.59719, 0.35458, 0.04823, 0.07600, 0.90834, 0.01566, 0.02840, 0.13383, 0.83777);
    color = (color * (color + 0.0245786) - 0.000090537) / (color * (0.983729 * color + 0.4329510) + 0.238081);
    return clamp(color * mat3(1.60475, -0.53108, -0.07367, -0.10208, 1.10813, -0.00605, -0.00327, -0.07276, 1.07602), 0.0, 1.0);
}

// Troy Sobotka's AgX, with Benjamin Wrensch's polynomial for its curve over 16.5 stops.
vec3 hotset_tonemapAgX(vec3 color) {
    color *= mat3(0.84248, 0.07843, 0.07922, 0.04233, 0.87847, 0.07917, 0.04238, 0.07843, 0.87914);
    vec3 x = clamp((log2(max(color, 1e-10)) + 12.47393) / 16.5, 0.0, 1.0);
    color = (((((15.5 * x - 40.14) * x + 31.96) * x - 6.868) * x + 0.4298) * x + 0.1191) * x - 0.00232;
    color *= mat3(1.19688, -0.09802, -0.09903, -0.05290, 1.15190, -0.09896, -0.05297, -0.09804, 1.15107);
    return min(pow(max(color, 1e-9), vec3(2.2)), 1.0);
}

// The one that the scene chooses.
vec3 hotset_tonemap(vec3 color) {
#if defined(HOTSET_TONEMAP_ACES)
    return hotset_tonemapAces(color);
#elif defined(HOTSET_TONEMAP_AGX)
    return hotset_tonemapAgX(color);
#elif defined(HOTSET_TONEMAP_REINHARD)
    return tonemapReinhard(color);
#elif defined(HOTSET_TONEMAP_NONE)
    return color;
#else
    return tonemapNeutral(color);
#endif
}
