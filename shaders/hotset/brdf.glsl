#pragma once
// The terms of the material's BRDF, as glTF's specification and its extensions give them.
//
// The names follow the papers.
// N is the normal, L points to the light, V to the eye, and H lies halfway between L and V.
// So `nDotL` is the cosine of the angle between the normal and the light. `alpha` is the roughness squared.
// F0 and F90 are the share of light that is reflected head on and at a grazing angle.
//
// The factor 1 / pi is left out of each distribution, since a light of strength 1 is pi lux.

const float hotset_PI = 3.14159265;

float hotset_largest(vec3 color) {
    return max(color.r, max(color.g, color.b));
}

// Returns the weight of F90 in the Fresnel term `mix(F0, F90, weight)`.
// Schlick, "An Inexpensive BRDF Model for Physically-based Rendering" (1994).
float hotset_grazing(float cosine) {
    float complement = 1.0 - clamp(cosine, 0.0, 1.0);
    return complement * complement * complement * complement * complement;
}

// Returns the GGX distribution D: how densely the surface's microfacets face along H.
// Walter et al., "Microfacet Models for Refraction through Rough Surfaces" (2007).
float hotset_ggx(float nDotH, float alpha) {
    float root = alpha / (min(nDotH * nDotH, 1.0) * (alpha * alpha - 1.0) + 1.0);
    return root * root;
}

// Returns the specular BRDF without its Fresnel term: D times Smith's height-correlated visibility.
// The visibility is approximated as in Hammon, "PBR Diffuse Lighting for GGX+Smith Microsurfaces" (2017).
float hotset_gloss(float nDotL, float nDotV, float nDotH, float alpha) {
    float inverseVisibility = 2.0 * mix(2.0 * nDotL * nDotV, nDotL + nDotV, alpha);
    return hotset_ggx(nDotH, alpha) / inverseVisibility;
}

// Returns the directional albedo of the specular BRDF: of light that is the same from all sides, it reflects the share
// `F0 * result.x + F90 * result.y`. Many engines read this from a texture. Here it is a least-squares fit to the
// integrals, good to 0.02 on average.
vec2 hotset_glossAlbedo(float nDotV, float alpha) {
    float x = nDotV;
    float a = alpha;
    // This share is lost because it hits a second microfacet.
    float lost = a * (0.3018 * a + x * (-0.0701 + a * (2.4218 + 2.2675 * a - 0.6316 * x)))
        / (x * (x + 1.403 * a) + 3.5745 * a * a);
    float weightOfF90 = (0.9264 + x * (-2.2631 + 1.3685 * x) + a * (0.183 - 0.1701 * x - 0.0595 * a))
        / (1.0 + x * (0.5477 + 11.2874 * x) + a * (9.9994 - 17.6796 * x + 37.4124 * a));
    return vec2(1.0 - lost - weightOfF90, weightOfF90);
}

#ifdef HOTSET_ANISOTROPY_LOBE
// Returns what `hotset_gloss` does, for a brushed surface, as in KHR_materials_anisotropy.
// The directions are in tangent space, with x along the grain and z the normal. `alphas` is for x and y.
float hotset_brushedGloss(vec3 toLight, vec3 toEye, vec3 halfway, vec2 alphas) {
    vec3 squeezed = vec3(halfway.xy / alphas, halfway.z);
    float distribution = 1.0 / (alphas.x * alphas.y * dot(squeezed, squeezed) * dot(squeezed, squeezed) + 1e-12);
    vec3 stretch = vec3(alphas, 1.0);
    float masking = max(toLight.z, 0.0) * length(stretch * toEye) + abs(toEye.z) * length(stretch * toLight);
    return distribution * 0.5 / max(masking, 1e-6);
}
#endif

#ifdef HOTSET_SHEEN_LOBE
// Sheen is the glow of cloth's fibres: Estevez and Kulla, "Production Friendly Microfacet Sheen BRDF" (2017).

// Returns the paper's fit of Smith's Lambda: how much the fibres hide each other from one direction.
float hotset_sheenMasking(float cosine, float alpha) {
    // The paper's L(x) is a / (1 + b * x^c) + d * x + e. `fit` holds a to d.
    float smoothness = (1.0 - alpha) * (1.0 - alpha);
    vec4 fit = mix(vec4(21.5473, 3.82987, 0.19823, -1.97760), vec4(25.3245, 3.32435, 0.16801, -1.27393), smoothness);
    float fitOffset = mix(-4.32054, -4.85967, smoothness);
    // L is needed at two points, since the curve is mirrored about 0.5.
    vec2 x = vec2(max(min(cosine, 1.0 - cosine), 1e-6), 0.5);
    vec2 exponents = fit.x / (1.0 + fit.y * pow(x, fit.zz)) + fit.w * x + fitOffset;
    return exp(cosine < 0.5 ? exponents.x : 2.0 * exponents.y - exponents.x);
}

// Returns the sheen's BRDF without its colour.
float hotset_sheen(float nDotL, float nDotV, float nDotH, float alpha) {
    float distribution = (1.0 + 0.5 / alpha) * pow(max(1.0 - nDotH * nDotH, 1e-6), 0.5 / alpha);
    float masking = 1.0 + hotset_sheenMasking(nDotV, alpha) + hotset_sheenMasking(nDotL, alpha);
    float visibility = min(1.0 / (masking * 4.0 * nDotV * nDotL + 1e-6), 1.0);
    return distribution * visibility;
}

// Returns the sheen's directional albedo, by a fit like that in `hotset_glossAlbedo`.
float hotset_sheenAlbedo(float nDotV, float alpha) {
    float x = nDotV;
    float a = alpha;
    float numerator = 1.1476 + x * (-5.3184 + 3.9608 * x) + a * (92.9519 - 86.5014 * x + 147.961 * a);
    float denominator = 1.0 + x * (-7.7997 + 128.732 * x) + a * (108.4257 + 420.939 * x + 173.2089 * a);
    return clamp(numerator / denominator, 0.0, 1.0);
}
#endif

#ifdef HOTSET_IRIDESCENCE_LOBE
// Iridescence is the colour of a thin film such as soap: Belcour and Barla, "A Practical Extension to Microfacet Theory
// for the Modeling of Varying Iridescence" (2017).

// Returns the linear colour of the interference between two waves. `pathDifference` is in nanometres, and `phaseShift`
// in radians.
vec3 hotset_interference(float pathDifference, vec3 phaseShift) {
    // The eye's sensitivity to X, Y and Z is fitted by four Gaussians. The fourth is a second one for X.
    const vec4 gaussianWeights = vec4(0.8458, 1.0, 1.0, 0.1542);
    const vec4 gaussianPeaks = vec4(1.6810, 1.7953, 2.2084, 2.2399);
    const vec4 gaussianVariances = vec4(4.3278e-3, 9.3046e-3, 6.6121e-3, 4.5282e-3);
    // This matrix is written row by row, so the vector is multiplied from the left.
    const mat3 srgbFromXyz = mat3(
        3.2405, -1.5371, -0.4985,
        -0.9693, 1.8760, 0.0416,
        0.0556, -0.2040, 1.0572);

    // The phase is 2 pi times the path difference in micrometres.
    float phase = 6.2831853e-3 * pathDifference;
    vec4 waves = gaussianWeights * cos(gaussianPeaks * phase + phaseShift.xyzx)
        * exp(-gaussianVariances * phase * phase);
    return (waves.xyz + vec3(waves.w, 0.0, 0.0)) * srgbFromXyz;
}

// Returns the reflectance of a film, `thickness` nanometres thick, over a base whose F0 is `baseF0`.
vec3 hotset_thinFilm(float nDotV, float ior, float thickness, vec3 baseF0) {
    // A film of no thickness turns into air.
    ior = mix(1.0, max(ior, 1.0), smoothstep(0.0, 0.03, thickness));
    // Snell's law gives the angle within the film.
    float cosineInFilm = sqrt(max(1.0 - (1.0 - nDotV * nDotV) / (ior * ior), 0.0));

    float filmF0 = (ior - 1.0) * (ior - 1.0) / ((ior + 1.0) * (ior + 1.0));
    float topReflectance = mix(filmF0, 1.0, hotset_grazing(nDotV));
    float topTransmittance = 1.0 - topReflectance;

    vec3 root = sqrt(clamp(baseF0, 0.0, 0.9999));
    vec3 baseIor = (1.0 + root) / (1.0 - root);
    vec3 contrast = (baseIor - ior) / (baseIor + ior);
    vec3 bottomReflectance = mix(contrast * contrast, vec3(1.0), hotset_grazing(cosineInFilm));
    vec3 phaseShift = hotset_PI * (1.0 + step(contrast, vec3(0.0)));

    // Light bounces between the film's two faces. Without interference, those bounces sum to a geometric series.
    vec3 roundTrip = clamp(topReflectance * bottomReflectance, 1e-5, 0.9999);
    vec3 returned = topTransmittance * topTransmittance * bottomReflectance / (1.0 - roundTrip);
    vec3 reflectance = topReflectance + returned;

    // Add the interference between waves that are one and two round trips apart.
    vec3 amplitude = returned - topTransmittance;
    for (int order = 1; order <= 2; order++) {
        amplitude *= sqrt(roundTrip);
        float pathDifference = float(order) * 2.0 * ior * thickness * cosineInFilm;
        reflectance += 2.0 * amplitude * hotset_interference(pathDifference, float(order) * phaseShift);
    }
    return clamp(reflectance, 0.0, 1.0);
}
#endif
