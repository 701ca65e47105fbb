#pragma once
// Conversions between colour spaces. Light adds up in linear values, while screens and most images hold sRGB.

// Decodes sRGB, by IEC 61966-2-1: a straight line near black, and a power curve above it.
vec3 srgbToLinear(vec3 color) {
    vec3 curved = pow((max(color, 0.0) + 0.055) / 1.055, vec3(2.4));
    return mix(color / 12.92, curved, greaterThan(color, vec3(0.04045)));
}

// Encodes a linear colour as sRGB. This is the inverse of `srgbToLinear`.
vec3 linearToSrgb(vec3 color) {
    vec3 curved = 1.055 * pow(max(color, 0.0031308), vec3(1.0 / 2.4)) - 0.055;
    return mix(color * 12.92, curved, greaterThan(color, vec3(0.0031308)));
}

// Returns how bright a linear colour looks, by the weights of Rec. 709.
float luminance(vec3 color) {
    return dot(color, vec3(0.2126, 0.7152, 0.0722));
}

// Converts hue, saturation and value, which all run from 0 to 1, to red, green and blue.
vec3 hsvToRgb(vec3 hsv) {
    // The colour wheel has six sextants. Each channel follows the same trapezoid around it, from a different start.
    vec3 sextant = mod(hsv.x * 6.0 + vec3(5.0, 3.0, 1.0), 6.0);
    return hsv.z * (1.0 - hsv.y * clamp(min(sextant, 4.0 - sextant), 0.0, 1.0));
}

// Converts red, green and blue to hue, saturation and value. Grey has a hue of 0.
vec3 rgbToHsv(vec3 color) {
    float value = max(color.r, max(color.g, color.b));
    float chroma = value - min(color.r, min(color.g, color.b));
    if (chroma == 0.0) {
        return vec3(0.0, 0.0, value);
    }
    // Each component is the hue, in sextants, for the case that its channel is the largest.
    vec3 sextants = (color.gbr - color.brg) / chroma + vec3(0.0, 2.0, 4.0);
    float sextant = value == color.r ? sextants.r : value == color.g ? sextants.g : sextants.b;
    return vec3(fract(sextant / 6.0), chroma / value, value);
}
