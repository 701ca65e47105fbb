#pragma once
// Tone mapping: curves that take linear light of any strength to linear values from 0 to 1, which a screen can show.

// The Khronos PBR Neutral curve lets base colours through unchanged, and only compresses and whitens highlights.

// The share of light that a non-metal reflects head on.
const float hotset_NEUTRAL_F0 = 0.04;
// Compression starts at this value.
const float hotset_NEUTRAL_KNEE = 0.8 - hotset_NEUTRAL_F0;
const float hotset_NEUTRAL_HEADROOM = 1.0 - hotset_NEUTRAL_KNEE;
const float hotset_NEUTRAL_WHITENING = 0.15;

vec3 tonemapNeutral(vec3 color) {
    // Take away the white that the reflection adds to every colour.
    float darkest = clamp(min(color.r, min(color.g, color.b)), 0.0, 2.0 * hotset_NEUTRAL_F0);
    color -= darkest - darkest * darkest / (4.0 * hotset_NEUTRAL_F0);

    // Below the knee, `compressedPeak` equals `peak`, and so the colour does not change.
    float peak = max(max(color.r, max(color.g, color.b)), hotset_NEUTRAL_KNEE);
    float compressedPeak = 1.0
        - hotset_NEUTRAL_HEADROOM * hotset_NEUTRAL_HEADROOM / (peak - hotset_NEUTRAL_KNEE + hotset_NEUTRAL_HEADROOM);
    float keptSaturation = 1.0 / (1.0 + hotset_NEUTRAL_WHITENING * (peak - compressedPeak));
    return mix(vec3(compressedPeak), color * (compressedPeak / peak), keptSaturation);
}

// The simple curve of Reinhard et al., "Photographic Tone Reproduction for Digital Images" (2002), on each channel.
vec3 tonemapReinhard(vec3 color) {
    return color / (1.0 + abs(color));
}

// These matrices lead into and out of a curve's own colour space. They are written row by row, so use `color * matrix`.
const mat3 hotset_INTO_ACES = mat3(
    0.59719, 0.35458, 0.04823,
    0.07600, 0.90834, 0.01566,
    0.02840, 0.13383, 0.83777);
const mat3 hotset_OUT_OF_ACES = mat3(
    1.60475, -0.53108, -0.07367,
    -0.10208, 1.10813, -0.00605,
    -0.00327, -0.07276, 1.07602);
const mat3 hotset_INTO_AGX = mat3(
    0.84248, 0.07843, 0.07922,
    0.04233, 0.87847, 0.07917,
    0.04238, 0.07843, 0.87914);
const mat3 hotset_OUT_OF_AGX = mat3(
    1.19688, -0.09802, -0.09903,
    -0.05290, 1.15190, -0.09896,
    -0.05297, -0.09804, 1.15107);

// Stephen Hill's fit of the ACES reference rendering and output transforms, after a gain of 1 / 0.6.
vec3 hotset_tonemapAces(vec3 color) {
    color = max(color, 0.0) / 0.6 * hotset_INTO_ACES;
    color = (color * (color + 0.0245786) - 0.000090537) / (color * (0.983729 * color + 0.4329510) + 0.238081);
    return clamp(color * hotset_OUT_OF_ACES, 0.0, 1.0);
}

// AgX works on the logarithm of light, over this range of stops.
const float hotset_AGX_DARKEST_STOP = -12.47393;
const float hotset_AGX_STOPS = 16.5;

// Benjamin Wrensch's polynomial for the AgX curve. `x` runs from 0 to 1 over the stops.
vec3 hotset_agxCurve(vec3 x) {
    return (((((15.5 * x - 40.14) * x + 31.96) * x - 6.868) * x + 0.4298) * x + 0.1191) * x - 0.00232;
}

// Troy Sobotka's AgX. Its first matrix mixes the channels a little, so that bright colours turn white.
vec3 hotset_tonemapAgX(vec3 color) {
    color *= hotset_INTO_AGX;
    color = hotset_agxCurve(clamp((log2(max(color, 1e-10)) - hotset_AGX_DARKEST_STOP) / hotset_AGX_STOPS, 0.0, 1.0));
    color *= hotset_OUT_OF_AGX;
    // The curve gives values for a display with a gamma of 2.2, which are made linear again.
    return min(pow(max(color, 1e-9), vec3(2.2)), 1.0);
}

// Applies the curve that the scene's `tonemap` field chooses.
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

// Returns the light that `hotset_tonemap` turns into `color`. Each branch undoes its curve's steps in reverse order.
vec3 hotset_inverseTonemap(vec3 color) {
#ifdef HOTSET_TONEMAP_NONE
    return color;
#else
    // Full white would take infinite light.
    const float brightestColor = 0.98;
    color = clamp(color, 0.0, brightestColor);
#if defined(HOTSET_TONEMAP_ACES)
    vec3 y = color * inverse(hotset_OUT_OF_ACES);
    // The curve is a ratio of two quadratics, so its inverse is a root of a * x^2 + b * x + c.
    vec3 a = 1.0 - 0.983729 * y;
    vec3 b = 0.0245786 - 0.4329510 * y;
    vec3 c = -0.000090537 - 0.238081 * y;
    return (sqrt(b * b - 4.0 * a * c) - b) / (2.0 * a) * inverse(hotset_INTO_ACES) * 0.6;
#elif defined(HOTSET_TONEMAP_AGX)
    vec3 y = pow(max(color, 1e-9), vec3(1.0 / 2.2)) * inverse(hotset_OUT_OF_AGX);
    // The curve only rises, so bisection finds where it reaches `y`.
    vec3 x = vec3(0.5);
    for (float stride = 0.25; stride > 1e-4; stride *= 0.5) {
        x += stride * sign(y - hotset_agxCurve(x));
    }
    return exp2(x * hotset_AGX_STOPS + hotset_AGX_DARKEST_STOP) * inverse(hotset_INTO_AGX);
#elif defined(HOTSET_TONEMAP_REINHARD)
    return color / (1.0 - color);
#else
    float compressedPeak = max(max(color.r, max(color.g, color.b)), hotset_NEUTRAL_KNEE);
    float peak = hotset_NEUTRAL_HEADROOM * hotset_NEUTRAL_HEADROOM / (1.0 - compressedPeak)
        + hotset_NEUTRAL_KNEE - hotset_NEUTRAL_HEADROOM;
    // Undoing the whitening of a bright, pure colour gives negative light in its other channels.
    color = mix(vec3(compressedPeak), color, 1.0 + hotset_NEUTRAL_WHITENING * (peak - compressedPeak));
    color *= peak / compressedPeak;
    float darkest = clamp(min(color.r, min(color.g, color.b)), 0.0, hotset_NEUTRAL_F0);
    return color + 2.0 * sqrt(darkest * hotset_NEUTRAL_F0) - darkest;
#endif
#endif
}
