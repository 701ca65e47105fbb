#pragma once
// The terms of the material, as glTF's specification and its extensions give them. Pi is left out of each
// distribution, since a light of strength 1 is pi lux.

float hotset_largest(vec3 color) {
    return max(color.r, max(color.g, color.b));
}

// Schlick's weight for the reflectance at the edge.
float hotset_grazing(float cosine) {
    float rest = 1.0 - clamp(cosine, 0.0, 1.0);
    return rest * rest * rest * rest * rest;
}

float hotset_ggx(float facingHalfway, float alpha) {
    float spread = alpha / (min(facingHalfway * facingHalfway, 1.0) * (alpha * alpha - 1.0) + 1.0);
    return spread * spread;
}

// With Smith's height-correlated shadowing, in Hammon's form.
float hotset_gloss(float facingLight, float facingEye, float facingHalfway, float alpha) {
    return hotset_ggx(facingHalfway, alpha) / (2.0 * mix(2.0 * facingLight * facingEye, facingLight + facingEye, alpha));
}

// The share of even light that the gloss reflects: x for each unit of reflectance head on, y for that at the edge.
// A least-squares fit to the integrals, good to 0.02 on average.
vec2 hotset_glossAlbedo(float x, float alpha) {
    float a = alpha;
    float lost = a * (0.3018 * a + x * (-0.0701 + a * (2.4218 + 2.2675 * a - 0.6316 * x))) / (x * (x + 1.403 * a) + 3.5745 * a * a);
    float edge = (0.9264 + x * (-2.2631 + 1.3685 * x) + a * (0.183 - 0.1701 * x - 0.0595 * a))
        / (1.0 + x * (0.5477 + 11.2874 * x) + a * (9.9994 - 17.6796 * x + 37.4124 * a));
    return vec2(1.0 - lost - edge, edge);
}

#ifdef HOTSET_ANISOTROPY_LOBE
// Each direction is in the frame of the grain, the way across it and the normal.
float hotset_brushedGloss(vec3 toLight, vec3 toEye, vec3 halfway, vec2 alphas) {
    vec3 squeezed = vec3(halfway.xy / alphas, halfway.z), stretch = vec3(alphas, 1.0);
    float distribution = 1.0 / (alphas.x * alphas.y * dot(squeezed, squeezed) * dot(squeezed, squeezed) + 1e-12);
    return distribution * 0.5 / max(max(toLight.z, 0.0) * length(stretch * toEye) + abs(toEye.z) * length(stretch * toLight), 1e-6);
}
#endif

#ifdef HOTSET_SHEEN_LOBE
// Estevez and Kulla, "Production Friendly Microfacet Sheen BRDF", 2017.
float hotset_sheenMasking(float cosine, float alpha) {
    float smoothness = (1.0 - alpha) * (1.0 - alpha);
    vec4 fit = mix(vec4(21.5473, 3.82987, 0.19823, -1.97760), vec4(25.3245, 3.32435, 0.16801, -1.27393), smoothness);
    vec2 at = vec2(max(min(cosine, 1.0 - cosine), 1e-6), 0.5);
    vec2 exponents = fit.x / (1.0 + fit.y * pow(at, fit.zz)) + fit.w * at + mix(-4.32054, -4.85967, smoothness);
    return exp(cosine < 0.5 ? exponents.x : 2.0 * exponents.y - exponents.x);
}

float hotset_sheen(float facingLight, float facingEye, float facingHalfway, float alpha) {
    float distribution = (1.0 + 0.5 / alpha) * pow(max(1.0 - facingHalfway * facingHalfway, 1e-6), 0.5 / alpha);
    float masking = 1.0 + hotset_sheenMasking(facingEye, alpha) + hotset_sheenMasking(facingLight, alpha);
    return distribution * min(1.0 / (masking * 4.0 * facingEye * facingLight + 1e-6), 1.0);
}

// A fit like that for the gloss.
float hotset_sheenAlbedo(float x, float a) {
    float above = 1.1476 + x * (-5.3184 + 3.9608 * x) + a * (92.9519 - 86.5014 * x + 147.961 * a);
    return clamp(above / (1.0 + x * (-7.7997 + 128.732 * x) + a * (108.4257 + 420.939 * x + 173.2089 * a)), 0.0, 1.0);
}
#endif

#ifdef HOTSET_IRIDESCENCE_LOBE
// How the eye sees two waves that are so many nanometres and radians apart: Belcour and Barla's Gaussians for XYZ,
// from "A Practical Extension to Microfacet Theory for the Modeling of Varying Iridescence", 2017.
vec3 hotset_interference(float path, vec3 shift) {
    float phase = 6.2831853e-3 * path;
    vec4 variance = vec4(4.3278e-3, 9.3046e-3, 6.6121e-3, 4.5282e-3), peak = vec4(1.6810, 1.7953, 2.2084, 2.2399);
    vec4 waves = vec4(0.8458, 1.0, 1.0, 0.1542) * cos(peak * phase + shift.xyzx) * exp(-variance * phase * phase);
    return (waves.xyz + vec3(waves.w, 0.0, 0.0)) * mat3(3.2405, -1.5371, -0.4985, -0.9693, 1.8760, 0.0416, 0.0556, -0.2040, 1.0572);
}

// The reflectance of a film over a base which reflects `below` head on.
vec3 hotset_thinFilm(float cosine, float ior, float thickness, vec3 below) {
    ior = mix(1.0, max(ior, 1.0), smoothstep(0.0, 0.03, thickness));
    float inside = sqrt(max(1.0 - (1.0 - cosine * cosine) / (ior * ior), 0.0));
    float top = mix((ior - 1.0) * (ior - 1.0) / ((ior + 1.0) * (ior + 1.0)), 1.0, hotset_grazing(cosine));
    vec3 root = sqrt(clamp(below, 0.0, 0.9999)), baseIor = (1.0 + root) / (1.0 - root);
    vec3 contrast = (baseIor - ior) / (baseIor + ior), bottom = mix(contrast * contrast, vec3(1.0), hotset_grazing(inside));
    vec3 shift = 3.14159265 * (1.0 + step(contrast, vec3(0.0))), trip = clamp(top * bottom, 1e-5, 0.9999);
    vec3 returned = (1.0 - top) * (1.0 - top) * bottom / (1.0 - trip);
    vec3 reflectance = top + returned, amplitude = returned - (1.0 - top);
    for (int order = 1; order <= 2; order++) {
        amplitude *= sqrt(trip);
        reflectance += 2.0 * amplitude * hotset_interference(float(order) * 2.0 * ior * thickness * inside, float(order) * shift);
    }
    return clamp(reflectance, 0.0, 1.0);
}
#endif
