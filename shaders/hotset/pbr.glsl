#pragma once
// The built-in material's light: glTF's material model under the sun, the lights and the environment.
//
//     FragColor = vec4(toScreen(shade(WorldPos, WorldNormal, baseColor, metallic, roughness)), 1.0);

#include <hotset/brdf.glsl>
#include <hotset/shadows.glsl>
#include <hotset/transmission.glsl>

// What follows from a surface and the eye, whichever way the light comes. Each colour is the share of even light
// that a lobe sends on, so they never add up to more than 1.
struct hotset_Lobes {
    vec3 normal, toEye;
    float facingEye, roughness, alpha;
    // The gloss's reflectance head on and at the edge, with the light that bounces between its facets.
    vec3 head, edge;
    vec3 gloss, matte, clear, translucent, sheen;
    float coat;
};

hotset_Lobes hotset_lobes(hotset_Surface point) {
    hotset_Lobes lobes;
    lobes.normal = normalize(point.normal);
    lobes.toEye = normalize(hotset_EyeAndExposure.xyz - point.position);
    lobes.facingEye = clamp(abs(dot(lobes.normal, lobes.toEye)), 1e-4, 1.0);
    lobes.roughness = clamp(point.roughness, 0.0, 1.0);
#ifdef HOTSET_GLOSSINESS_LOBE
    lobes.roughness *= clamp(1.0 - point.glossiness, 0.0, 1.0);
#endif
    lobes.alpha = max(lobes.roughness * lobes.roughness, 0.0016);
    vec3 base = point.baseColor.rgb, dielectric = vec3(0.04);
    float metallic = clamp(point.metallic, 0.0, 1.0), strength = 1.0;
#ifdef HOTSET_SPECULAR_LOBE
    float contrast = (point.ior - 1.0) / (point.ior + 1.0);
    strength = clamp(point.specular, 0.0, 1.0);
    dielectric = min(contrast * contrast * point.specularColor, 1.0) * strength;
#endif
    // Turquin, "Practical multiple scattering compensation for microfacet models", 2019.
    vec2 albedo = hotset_glossAlbedo(lobes.facingEye, lobes.alpha);
    float missing = 1.0 / (albedo.x + albedo.y) - 1.0;
    vec3 ofDielectric = (dielectric * albedo.x + strength * albedo.y) * (1.0 + dielectric * missing);
    vec3 ofMetal = (base * albedo.x + albedo.y) * (1.0 + base * missing);
    lobes.head = mix(dielectric, base, metallic);
    vec3 gain = 1.0 + lobes.head * missing;
    lobes.edge = mix(strength, 1.0, metallic) * gain;
    lobes.head *= gain;
#ifdef HOTSET_IRIDESCENCE_LOBE
    float film = point.iridescenceThickness > 0.0 ? clamp(point.iridescence, 0.0, 1.0) : 0.0;
    vec3 onDielectric = hotset_thinFilm(lobes.facingEye, point.iridescenceIor, point.iridescenceThickness, dielectric);
    vec3 onMetal = hotset_thinFilm(lobes.facingEye, point.iridescenceIor, point.iridescenceThickness, base);
    ofDielectric = mix(ofDielectric, onDielectric * (1.0 + onDielectric * missing) / (1.0 + missing), film);
    ofMetal = mix(ofMetal, onMetal * (1.0 + onMetal * missing) / (1.0 + missing), film);
    lobes.head = mix(lobes.head, mix(onDielectric, onMetal, metallic) * gain, film);
#endif
    lobes.gloss = mix(ofDielectric, ofMetal, metallic);
    float entering = (1.0 - metallic) * (1.0 - hotset_largest(ofDielectric));
    lobes.matte = base * entering;
    lobes.clear = lobes.translucent = lobes.sheen = vec3(0.0);
#ifdef HOTSET_DIFFUSETRANSMISSION_LOBE
    float scattered = clamp(point.diffuseTransmission, 0.0, 1.0);
    lobes.translucent = point.diffuseTransmissionColor * entering * scattered * hotset_unabsorbed(point);
    lobes.matte *= 1.0 - scattered;
#endif
#ifdef HOTSET_TRANSMISSION_LOBE
    float passed = clamp(point.transmission, 0.0, 1.0);
    lobes.clear = base * entering * passed * hotset_unabsorbed(point);
    // Light crosses the surface of a solid twice.
    if (point.thickness > 0.0) lobes.clear *= base;
    lobes.matte *= 1.0 - passed;
    lobes.translucent *= 1.0 - passed;
#endif
#ifdef HOTSET_SHEEN_LOBE
    lobes.sheen = point.sheenColor * hotset_sheenAlbedo(lobes.facingEye, pow(clamp(point.sheenRoughness, 0.07, 1.0), 2.0));
#endif
    lobes.coat = 0.0;
#ifdef HOTSET_CLEARCOAT_LOBE
    float coatAlpha = pow(clamp(point.clearcoatRoughness, 0.04, 1.0), 2.0);
    vec2 coatAlbedo = hotset_glossAlbedo(max(abs(dot(normalize(point.clearcoatNormal), lobes.toEye)), 1e-4), coatAlpha);
    lobes.coat = clamp(point.clearcoat, 0.0, 1.0) * (0.04 * coatAlbedo.x + coatAlbedo.y);
#endif
    return lobes;
}

// The light that one lamp of strength 1 sends to the eye.
vec3 hotset_reflect(hotset_Surface point, hotset_Lobes lobes, vec3 toLight) {
    vec3 halfway = toLight + lobes.toEye, normal = lobes.normal;
    halfway *= inversesqrt(max(dot(halfway, halfway), 1e-12));
    float facing = dot(normal, toLight), facingLight = max(facing, 0.0);
    float grazing = hotset_grazing(dot(halfway, lobes.toEye));
#ifdef HOTSET_ANISOTROPY_LOBE
    vec3 across = normalize(cross(normal, point.anisotropyDirection) + 1e-9);
    mat3 frame = mat3(cross(across, normal), across, normal);
    vec2 alphas = vec2(mix(lobes.alpha, 1.0, min(point.anisotropy * point.anisotropy, 1.0)), lobes.alpha);
    float gloss = hotset_brushedGloss(toLight * frame, lobes.toEye * frame, halfway * frame, alphas);
#else
    float gloss = hotset_gloss(facingLight, lobes.facingEye, dot(normal, halfway), lobes.alpha);
#endif
    vec3 light = (lobes.matte + mix(lobes.head, lobes.edge, grazing) * gloss) * facingLight;
#ifdef HOTSET_DIFFUSETRANSMISSION_LOBE
    light += lobes.translucent * max(-facing, 0.0);
#endif
#ifdef HOTSET_TRANSMISSION_LOBE
    // Light from behind glows through as its mirror image would shine.
    float through = dot(normal, normalize(reflect(toLight, normal) + lobes.toEye + 1e-9));
    float spread = max(hotset_transmittedAlpha(point, lobes.alpha), 0.0016);
    light += lobes.clear * hotset_gloss(max(-facing, 0.0), lobes.facingEye, through, spread) * max(-facing, 0.0);
#endif
#ifdef HOTSET_SHEEN_LOBE
    float sheen = hotset_sheen(facingLight, lobes.facingEye, dot(normal, halfway), pow(clamp(point.sheenRoughness, 0.07, 1.0), 2.0));
    light = light * (1.0 - hotset_largest(lobes.sheen)) + point.sheenColor * sheen * facingLight;
#endif
#ifdef HOTSET_CLEARCOAT_LOBE
    vec3 facings = vec3(0.0, 1e-4, 0.0) + max(normalize(point.clearcoatNormal) * mat3(toLight, lobes.toEye, halfway), 0.0);
    float coat = hotset_gloss(facings.x, facings.y, facings.z, pow(clamp(point.clearcoatRoughness, 0.04, 1.0), 2.0));
    light = light * (1.0 - lobes.coat) + clamp(point.clearcoat, 0.0, 1.0) * mix(0.04, 1.0, grazing) * coat * facings.x;
#endif
    return light;
}

// Where the middle of a rough lobe points: Lagarde and de Rousiers, "Moving Frostbite to PBR", 2014.
vec3 hotset_mirrored(vec3 toEye, vec3 normal, float alpha) {
    return normalize(mix(normal, reflect(-toEye, normal), (1.0 - alpha) * (sqrt(1.0 - alpha) + alpha)));
}

vec3 hotset_reflection(hotset_Surface point, hotset_Lobes lobes, vec3 mirrored) {
#ifdef HOTSET_ANISOTROPY_LOBE
    // The mean of narrower lobes, tilted along the grain by slopes that are spread as GGX's are.
    vec3 grain = normalize(point.anisotropyDirection - lobes.normal * dot(lobes.normal, point.anisotropyDirection) + 1e-9);
    float along = mix(lobes.alpha, 1.0, min(point.anisotropy * point.anisotropy, 1.0));
    float extra = sqrt(max(along * along - lobes.alpha * lobes.alpha, 0.0));
    vec4 sum = vec4(0.0);
    for (int tap = 0; tap < 8; tap++) {
        float share = (float(tap) - 3.5) / 4.0;
        vec3 tilted = normalize(lobes.normal + grain * extra * share * inversesqrt(1.0 - share * share));
        vec3 way = hotset_mirrored(lobes.toEye, tilted, lobes.alpha);
        sum += vec4(hotset_specularLight(way, max(lobes.roughness, sqrt(0.15 * extra))), 1.0) * max(dot(way, lobes.normal), 1e-3);
    }
    return sum.rgb / sum.a;
#else
    return hotset_specularLight(mirrored, lobes.roughness);
#endif
}

// The light that the environment sends to the eye.
vec3 hotset_ambient(hotset_Surface point, hotset_Lobes lobes) {
    vec3 mirrored = hotset_mirrored(lobes.toEye, lobes.normal, lobes.alpha);
    vec3 diffuse = hotset_diffuseLight(lobes.normal), specular = hotset_reflection(point, lobes, mirrored);
    // How much of the sky a reflection loses, and what it gets in its place.
    vec3 open = vec3(point.occlusion), bounce = vec3(0.0);
#ifdef HOTSET_REFINED
    // Four rays cannot find a narrow lobe, so a wider one measures the loss.
    float wide = max(lobes.roughness, 0.45);
    vec3 lost = vec3(0.0);
    for (int ray = 0; ray < 4; ray++) {
        vec3 blocked, bounced, way = hotset_SkyRayData[2 * ray].xyz;
        hotset_traceSky(ray, point.position, normalize(point.vertexNormal), blocked, bounced);
        diffuse += (bounced - blocked) * max(dot(lobes.normal, way), 0.0) / 3.14159265;
        float cosine = max(dot(mirrored, way), 0.0), alpha = wide * wide;
        float weight = step(0.0, dot(point.vertexNormal, way)) * cosine * hotset_ggx(sqrt(0.5 + 0.5 * cosine), alpha) / (12.566 * (1.0 - 0.75 * alpha));
        lost += blocked * weight;
        bounce += bounced * weight;
    }
    open = 1.0 - lost / max(hotset_specularLight(mirrored, wide), 1e-9);
#else
    diffuse *= point.occlusion;
#endif
    vec3 light = lobes.gloss * (specular * open + bounce) + lobes.matte * diffuse;
#ifdef HOTSET_DIFFUSETRANSMISSION_LOBE
    light += lobes.translucent * hotset_diffuseLight(-lobes.normal) * point.occlusion;
#endif
#ifdef HOTSET_TRANSMISSION_LOBE
    light += hotset_transmitted(point, lobes.normal, lobes.toEye, lobes.roughness * lobes.roughness, lobes.clear);
#endif
#ifdef HOTSET_SHEEN_LOBE
    // Fibres send light back towards where it came from, the more so the smoother they are.
    vec3 aside = lobes.toEye - lobes.normal * dot(lobes.normal, lobes.toEye);
    vec3 fibres = hotset_diffuseLight(normalize(lobes.normal + aside * 0.3 / max(point.sheenRoughness * point.sheenRoughness, 0.1)));
    light = light * (1.0 - hotset_largest(lobes.sheen)) + lobes.sheen * fibres * diffuse / max(hotset_diffuseLight(lobes.normal), 1e-9);
#endif
    light += point.emissive * point.emissiveStrength;
#ifdef HOTSET_CLEARCOAT_LOBE
    float coatRoughness = clamp(point.clearcoatRoughness, 0.0, 1.0);
    vec3 coated = hotset_mirrored(lobes.toEye, normalize(point.clearcoatNormal), coatRoughness * coatRoughness);
    light = mix(light, hotset_specularLight(coated, coatRoughness) * open + bounce, lobes.coat);
#endif
    return light;
}

vec3 hotset_shade(hotset_Surface point) {
    hotset_Lobes lobes = hotset_lobes(point);
    vec3 light = hotset_ambient(point, lobes), toSun = hotset_SunAndLightCount.xyz, normal = normalize(point.vertexNormal);
#ifdef HOTSET_DIFFUSETRANSMISSION_LOBE
    // Light that comes through it is looked up on its far side.
    #define HOTSET_LIT_SIDE(toLight) faceforward(normal, -toLight, normal)
#else
    #define HOTSET_LIT_SIDE(toLight) normal
#endif
    light += hotset_SunColorAndAmbience.rgb * sunShadow(point.position, HOTSET_LIT_SIDE(toSun)) * hotset_reflect(point, lobes, toSun);
#ifdef HOTSET_LIGHTS
    for (int lamp = 0; lamp < int(hotset_SunAndLightCount.w); lamp++) {
        vec3 toLight, arriving = hotset_lampLight(lamp, point.position, toLight);
        light += arriving * hotset_lampShadow(lamp, point.position, HOTSET_LIT_SIDE(toLight), toLight) * hotset_reflect(point, lobes, toLight);
    }
#endif
    return light;
}

// Linear light towards the eye. `baseColor` is linear, and `occlusion` dims only the environment.
vec3 shade(vec3 position, vec3 normal, vec3 baseColor, float metallic, float roughness, float occlusion) {
    hotset_Surface point = hotset_plainSurface(position, normal);
    point.baseColor = vec4(baseColor, 1.0);
    point.metallic = metallic;
    point.roughness = roughness;
    point.occlusion = occlusion;
    return hotset_shade(point);
}

vec3 shade(vec3 position, vec3 normal, vec3 baseColor, float metallic, float roughness) {
    return shade(position, normal, baseColor, metallic, roughness, 1.0);
}
