#pragma once
// The built-in material's light: glTF's metallic-roughness model under the sun, the lights and the environment.
//
//     FragColor = vec4(toScreen(shade(WorldPos, WorldNormal, baseColor, metallic, roughness)), 1.0);

#include <hotset/lighting.glsl>

#ifdef HOTSET_SHADOWS
uniform sampler2DShadow hotset_ShadowMap;

// 1 in the sun and 0 in shadow. The cascades lie side by side in one map, coarsest first.
float sunShadow(vec3 position, vec3 normal) {
    float texel = hotset_TurnAndShadows.w;
    // Looking up from a little above the surface keeps it from shadowing itself.
    float lift = 1.0 + 2.5 * length(cross(normal, hotset_SunAndLightCount.xyz));
    vec3 spot = vec3(-1.0);
    for (int cascade = 0; cascade < int(hotset_TurnAndShadows.z); cascade++) {
        vec3 seen = (hotset_ToCascade[cascade] * vec4(position + normal * lift * hotset_CascadeTexels[cascade], 1.0)).xyz;
        if (max(abs(seen.x - 0.5), abs(seen.y - 0.5)) < 0.5 - 4.0 * texel) {
            spot = vec3((seen.xy + vec2(cascade & 1, cascade >> 1)) * 0.5, min(seen.z, 1.0));
        }
    }
    float lit = 0.0;
    for (int tap = 0; tap < 9; tap++) {
        vec2 offset = vec2(tap % 3 - 1, tap / 3 - 1) * 0.6 * texel;
        lit += textureLod(hotset_ShadowMap, vec3(spot.xy + offset, spot.z), 0.0);
    }
    return spot.x < 0.0 ? 1.0 : lit / 9.0;
}
#else
float sunShadow(vec3 position, vec3 normal) {
    return 1.0;
}
#endif

#ifdef HOTSET_ENVIRONMENT
uniform samplerCube hotset_Diffuse;
uniform samplerCube hotset_Specular;

vec3 hotset_diffuseLight(vec3 normal) {
    return textureLod(hotset_Diffuse, normal, 0.0).rgb;
}

vec3 hotset_specularLight(vec3 direction, float roughness) {
    return textureLod(hotset_Specular, direction, roughness * 5.0).rgb;
}
#else
// The studio is a formula, so it costs nothing to load: a pale ceiling, a dark floor and three soft lamps.
vec3 hotset_diffuseLight(vec3 normal) {
    return vec3(0.28 + dot(normal, vec3(-0.05, 0.11, -0.01)));
}

vec3 hotset_specularLight(vec3 direction, float roughness) {
    float blur = 0.01 + roughness * roughness;
    vec4 towards = direction * mat4x3(-0.62, 0.48, 0.62, 0.87, 0.30, -0.39, 0.0, 0.97, -0.24, 0.0, 1.0, 0.0);
    vec4 inside = clamp((towards - vec4(0.93, 0.95, 0.90, -0.1)) / (blur * vec4(1.0, 1.0, 1.0, 3.0)) + 0.5, 0.0, 1.0);
    vec3 lamps = vec3(0.13, 0.07, 0.06) / (vec3(0.07, 0.05, 0.10) + blur * 0.4);
    float sharp = 0.15 + 0.07 * direction.y + dot(inside * inside * (3.0 - 2.0 * inside), vec4(lamps, 0.11 + 0.1 * direction.z));
    return mix(vec3(sharp), hotset_diffuseLight(direction) * 1.15, min(blur, 1.0));
}
#endif

// The light that one lamp of strength 1 sends to the eye. `matte` and `gloss` are the diffuse and specular colours.
vec3 hotset_reflect(vec3 toLight, vec3 toEye, vec3 normal, vec3 matte, vec3 gloss, float alpha) {
    vec3 halfway = toLight + toEye;
    halfway *= inversesqrt(max(dot(halfway, halfway), 1e-12));
    float facingLight = max(dot(normal, toLight), 0.0);
    float facingEye = max(dot(normal, toEye), 1e-4);
    float facingHalfway = dot(normal, halfway);

    // GGX with height-correlated Smith shadowing. Pi is left out of both terms, since strength 1 means pi lux.
    float spread = alpha / (facingHalfway * facingHalfway * (alpha * alpha - 1.0) + 1.0);
    float hidden = 2.0 * mix(2.0 * facingLight * facingEye, facingLight + facingEye, alpha);
    float grazing = 1.0 - max(dot(halfway, toEye), 0.0);
    grazing *= grazing * grazing * grazing * grazing;
    return (matte * (1.0 - grazing) + mix(gloss, vec3(1.0), grazing) * (spread * spread / hidden)) * facingLight;
}

// Linear light towards the eye. `baseColor` is linear, and `occlusion` dims only the environment.
vec3 shade(vec3 position, vec3 normal, vec3 baseColor, float metallic, float roughness, float occlusion) {
    normal = normalize(normal);
    vec3 toEye = normalize(hotset_EyeAndExposure.xyz - position);
    metallic = clamp(metallic, 0.0, 1.0);
    roughness = clamp(roughness, 0.04, 1.0);
    vec3 gloss = mix(vec3(0.04), baseColor, metallic);
    vec3 matte = baseColor * (1.0 - metallic);
    float alpha = roughness * roughness;

    // The share that the gloss reflects rises at grazing angles, less so when rough. The matte base gets the rest,
    // so a white surface in even light neither gains nor loses.
    float grazing = 1.0 - abs(dot(normal, toEye));
    grazing *= grazing * grazing * grazing * grazing;
    vec3 reflected = mix(gloss, max(gloss, vec3(1.0 - roughness * (2.0 - roughness))), grazing);
    vec3 mirrored = normalize(mix(reflect(-toEye, normal), normal, alpha * 0.5));
    vec3 light = reflected * hotset_specularLight(hotset_intoEnvironment(mirrored), roughness);
    light += matte * (1.0 - reflected * (1.0 - metallic)) * hotset_diffuseLight(hotset_intoEnvironment(normal));
    light *= occlusion * hotset_SunColorAndAmbience.w;

    matte *= 0.96;
    vec3 sun = hotset_SunColorAndAmbience.rgb * sunShadow(position, normal);
    light += sun * hotset_reflect(hotset_SunAndLightCount.xyz, toEye, normal, matte, gloss, alpha);
#ifdef HOTSET_LIGHTS
    for (int index = 0; index < int(hotset_SunAndLightCount.w); index++) {
        vec4 place = hotset_Lights[3 * index], aim = hotset_Lights[3 * index + 1], color = hotset_Lights[3 * index + 2];
        vec3 toLight = place.w < 0.0 ? -aim.xyz : place.xyz - position;
        float squared = max(dot(toLight, toLight), 1e-12);
        float reach = squared * max(place.w, 0.0) * place.w;
        toLight *= inversesqrt(squared);
        float cone = clamp(dot(aim.xyz, -toLight) * aim.w + color.w, 0.0, 1.0);
        float strength = clamp(1.0 - reach * reach, 0.0, 1.0) * cone * cone / squared;
        light += color.rgb * strength * hotset_reflect(toLight, toEye, normal, matte, gloss, alpha);
    }
#endif
    return light;
}

vec3 shade(vec3 position, vec3 normal, vec3 baseColor, float metallic, float roughness) {
    return shade(position, normal, baseColor, metallic, roughness, 1.0);
}
