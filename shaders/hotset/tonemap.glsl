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

// The matrices into and out of the colour space of a curve. They multiply a colour from the right.
const mat3 hotset_INTO_ACES = mat3(0.59719, 0.35458, 0.04823, 0.07600, 0.90834, 0.01566, 0.02840, 0.13383, 0.83777);
const mat3 hotset_OUT_OF_ACES = mat3(1.60475, -0.53108, -0.07367, -0.10208, 1.10813, -0.00605, -0.00327, -0.07276, 1.07602);
const mat3 hotset_INTO_AGX = mat3(0.84248, 0.07843, 0.07922, 0.04233, 0.87847, 0.07917, 0.04238, 0.07843, 0.87914);
const mat3 hotset_OUT_OF_AGX = mat3(1.19688, -0.09802, -0.09903, -0.05290, 1.15190, -0.09896, -0.05297, -0.09804, 1.15107);

// Stephen Hill's fit of the ACES reference and output transforms, after a gain of 1 / 0.6.
vec3 hotset_tonemapAces(vec3 color) {
    color = max(color, 0.0) / 0.6 * hotset_INTO_ACES;
    color = (color * (color + 0.0245786) - 0.000090537) / (color * (0.983729 * color + 0.4329510) + 0.238081);
    return clamp(color * hotset_OUT_OF_ACES, 0.0, 1.0);
}

// Benjamin Wrensch's polynomial for the AgX curve. `x` runs from 0 to 1 over 16.5 stops.
vec3 hotset_agxCurve(vec3 x) {
    return (((((15.5 * x - 40.14) * x + 31.96) * x - 6.868) * x + 0.4298) * x + 0.1191) * x - 0.00232;
}

// Troy Sobotka's AgX.
vec3 hotset_tonemapAgX(vec3 color) {
    color *= hotset_INTO_AGX;
    color = hotset_agxCurve(clamp((log2(max(color, 1e-10)) + 12.47393) / 16.5, 0.0, 1.0));
    color *= hotset_OUT_OF_AGX;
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

// The light that `hotset_tonemap` turns into `color`. Each branch undoes the steps of its curve in reverse order.
vec3 hotset_inverseTonemap(vec3 color) {
#ifdef HOTSET_TONEMAP_NONE
    return color;
#else
    // Full white would take infinite light.
    const float BRIGHTEST = 0.98;
    color = clamp(color, 0.0, BRIGHTEST);
#if defined(HOTSET_TONEMAP_ACES)
    vec3 y = color * inverse(hotset_OUT_OF_ACES);
    // The curve is a ratio of two quadratics, so its inverse is a root of one.
    vec3 a = 1.0 - 0.983729 * y, b = 0.0245786 - 0.4329510 * y, c = -0.000090537 - 0.238081 * y;
    return (sqrt(b * b - 4.0 * a * c) - b) / (2.0 * a) * inverse(hotset_INTO_ACES) * 0.6;
#elif defined(HOTSET_TONEMAP_AGX)
    vec3 y = pow(max(color, 1e-9), vec3(1.0 / 2.2)) * inverse(hotset_OUT_OF_AGX);
    // The curve only rises, so bisection finds where it reaches `y`.
    vec3 x = vec3(0.5);
    for (float stride = 0.25; stride > 1e-4; stride *= 0.5) x += stride * sign(y - hotset_agxCurve(x));
    return exp2(x * 16.5 - 12.47393) * inverse(hotset_INTO_AGX);
#elif defined(HOTSET_TONEMAP_REINHARD)
    return color / (1.0 - color);
#else
    const float REFLECTANCE = 0.04, KNEE = 0.8 - REFLECTANCE, HEADROOM = 1.0 - KNEE, WHITENING = 0.15;
    float compressed = max(max(color.r, max(color.g, color.b)), KNEE);
    float peak = HEADROOM * HEADROOM / (1.0 - compressed) + KNEE - HEADROOM;
    // Undoing the whitening of a bright, pure colour gives negative light in its other channels.
    color = mix(vec3(compressed), color, 1.0 + WHITENING * (peak - compressed)) * (peak / compressed);
    float darkest = clamp(min(color.r, min(color.g, color.b)), 0.0, REFLECTANCE);
    return color + 2.0 * sqrt(darkest * REFLECTANCE) - darkest;
#endif
#endif
}
