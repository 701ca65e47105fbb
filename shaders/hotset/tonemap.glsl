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
