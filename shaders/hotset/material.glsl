#pragma once
// The whole built-in material, with the mesh's own values and maps, to build on:
//
//     Surface surface = meshSurface();
//     surface.clearcoat = 1.0;
//     FragColor = finish(surface);
//
// The renderer defines HOTSET_<map> as the UV set for each map that there is, and leaves out the rest. It also decodes
// the colours from sRGB, once for each draw.

#include <hotset/pbr.glsl>

#define Surface hotset_Surface

in vec3 WorldPos;
in vec3 WorldNormal;
in vec4 WorldTangent;
in vec4 VertexColor;
#ifdef HOTSET_TINTED
flat in vec3 hotset_Tint;
#endif
in vec2 UV;
#ifdef HOTSET_SECOND_UV
in vec2 UV1;
#endif
#ifdef HOTSET_SCALE
flat in float hotset_Scale;
#endif

uniform float hotset_Opaque;
uniform float hotset_LeastAlpha;
// Whether the target takes light, which is tone mapped later.
uniform float hotset_IsLinear;

// A bilinear read of a mip has three times the variance of the pixel that it stands for, which this many levels undo.
// Refinement averages over the pixel by itself.
#ifdef HOTSET_REFINED
#define HOTSET_SHARPENING (-2.0)
#else
#define HOTSET_SHARPENING (-0.8)
#endif

vec4 hotset_filtered(sampler2D map, vec2 uv) {
#ifdef HOTSET_ANISOTROPIC_FILTER
    // In place of the driver's anisotropic filter: up to eight reads along the long side of the pixel's footprint.
    vec2 across = dFdx(uv), up = dFdy(uv), size = vec2(textureSize(map, 0));
    vec2 sides = max(vec2(length(across * size), length(up * size)), 1.0);
    float longer = max(sides.x, sides.y);
    int reads = clamp(int(longer / min(sides.x, sides.y) + 0.5), 1, 8);
    vec2 stride = (sides.x > sides.y ? across : up) / float(reads);
    float level = log2(longer / float(reads)) + HOTSET_SHARPENING;
    vec4 sum = vec4(0.0);
    for (int at = 0; at < reads; at++) sum += textureLod(map, uv + stride * (float(at) - 0.5 * float(reads - 1)), level);
    return sum / float(reads);
#else
    return texture(map, uv, HOTSET_SHARPENING);
#endif
}

// Made from the tables in `format/mesh/parameters`.
#include <hotset/parameters.glsl>

vec3 hotset_tilted(vec3 tilt, float scale) {
    // A map with two channels has no blue.
    if (tilt.z == -1.0) tilt.z = sqrt(max(1.0 - dot(tilt.xy, tilt.xy), 0.0));
    vec3 bitangent = cross(WorldNormal, WorldTangent.xyz) * WorldTangent.w;
    vec3 normal = (tilt.x * WorldTangent.xyz + tilt.y * bitangent) * scale + tilt.z * WorldNormal;
    return gl_FrontFacing ? normal : -normal;
}

#ifdef HOTSET_ANISOTROPY_LOBE
vec3 hotset_grain() {
    vec2 way = vec2(1.0, 0.0);
#ifdef HOTSET_AnisotropyMap
    way = hotset_readAnisotropyMap().rg * 2.0 - 1.0;
#endif
    // A mesh without tangents has its grain along u, or else around Y.
    vec3 alongU = dFdx(WorldPos) * dFdy(UV.y) - dFdy(WorldPos) * dFdx(UV.y);
    vec3 tangent = WorldTangent.xyz != vec3(0.0) ? WorldTangent.xyz : alongU != vec3(0.0) ? alongU : cross(vec3(1e-6, 1.0, 0.0), WorldNormal);
    tangent = normalize(tangent / hotset_largest(abs(tangent)));
    return way.x * tangent + way.y * cross(WorldNormal, tangent) * WorldTangent.w;
}
#endif

// This point, as the mesh's material and the uniforms have it.
Surface meshSurface() {
    Surface point = hotset_plainSurface(WorldPos, gl_FrontFacing ? WorldNormal : -WorldNormal);
    hotset_readParameters(point);
#ifdef HOTSET_OpacityMap
    point.baseColor.a = BaseColor.a * hotset_readOpacityMap().a;
#endif
#ifdef HOTSET_TINTED
    point.baseColor.rgb *= hotset_Tint;
#endif
#ifdef HOTSET_COLORS
    point.baseColor *= VertexColor;
#endif
#ifdef HOTSET_OcclusionMap
    point.occlusion = mix(1.0, hotset_readOcclusionMap().r, OcclusionStrength);
#endif
#if defined(HOTSET_GREEN_DOWN)
    point.normal = hotset_tilted((hotset_readNormalMap().xyz * 2.0 - 1.0) * vec3(1.0, -1.0, 1.0), NormalScale);
#elif defined(HOTSET_NormalMap)
    point.normal = hotset_tilted(hotset_readNormalMap().xyz * 2.0 - 1.0, NormalScale);
#elif defined(HOTSET_BumpMap)
    vec2 uv = hotset_onBumpMap();
    vec3 texel = vec3(1.0 / vec2(textureSize(BumpMap, 0)), 0.0);
    vec2 before = vec2(texture(BumpMap, uv - texel.xz).r, texture(BumpMap, uv - texel.zy).r);
    vec2 after = vec2(texture(BumpMap, uv + texel.xz).r, texture(BumpMap, uv + texel.zy).r);
    point.normal = hotset_tilted(vec3(2.0 * (before - after), 1.0), NormalScale);
#endif
#ifdef HOTSET_ClearcoatNormalMap
    point.clearcoatNormal = hotset_tilted(hotset_readClearcoatNormalMap().xyz * 2.0 - 1.0, ClearcoatNormalScale);
#endif
#ifdef HOTSET_IridescenceThicknessMap
    point.iridescenceThickness = mix(IridescenceThicknessMin, IridescenceThickness, hotset_readIridescenceThicknessMap().g);
#endif
#ifdef HOTSET_ANISOTROPY_LOBE
    point.anisotropyDirection = hotset_grain();
#endif
#ifndef HOTSET_VOLUME_LOBE
    point.thickness = point.attenuationDistance = 0.0;
#endif
#ifdef HOTSET_SCALE
    point.thickness *= hotset_Scale;
#endif
    return point;
}

// Linear light towards the eye, with what it emits.
vec3 shade(Surface point) {
#ifdef HOTSET_ANISOTROPY_LOBE
    vec3 grain = point.anisotropyDirection, across = cross(normalize(WorldNormal), grain) * WorldTangent.w;
    point.anisotropyDirection = grain * cos(radians(point.anisotropyRotation)) + across * sin(radians(point.anisotropyRotation));
#endif
    return hotset_shade(point);
}

// Discards what is cut out, and gives the alpha to write.
float hotset_coverage(Surface point) {
#ifdef HOTSET_MASK
    if (point.baseColor.a < point.alphaCutoff) discard;
#endif
#ifdef HOTSET_SOLID_PARTS
    if (point.baseColor.a < hotset_LeastAlpha) discard;
#endif
    return mix(clamp(point.baseColor.a, 0.0, 1.0), 1.0, hotset_Opaque);
}

// Seen from the sky: what it sends down to whatever it shades. Half of its own sky is taken to be things like itself.
vec4 hotset_bounce(Surface point) {
    vec3 down = normalize(point.position - hotset_EyeAndExposure.xyz), albedo = min(point.baseColor.rgb, 1.0);
    vec3 arriving = hotset_diffuseLight(faceforward(normalize(point.vertexNormal), -down, point.vertexNormal));
#ifdef HOTSET_TRANSMISSION_LOBE
    float clear = point.transmission * (1.0 - point.metallic);
    if (clear > 0.0) return vec4(0.85 * clear * albedo * (point.thickness > 0.0 ? albedo : vec3(1.0)) * hotset_unabsorbed(point), 1.0);
#endif
#ifdef HOTSET_UNLIT
    return vec4(albedo, 0.0);
#endif
    return vec4(arriving * albedo / (2.0 - albedo) + point.emissive * point.emissiveStrength, 0.0);
}

// What to write for a surface that sends this light.
vec4 finish(Surface point, vec3 light) {
    float alpha = hotset_coverage(point);
#if defined(HOTSET_DEPTH_ONLY)
    return vec4(0.0, 0.0, 0.0, alpha);
#elif defined(HOTSET_BOUNCE)
    return hotset_withoutNan(hotset_bounce(point));
#elif defined(HOTSET_UNLIT)
    return vec4(hotset_IsLinear > 0.0 ? point.baseColor.rgb : linearToSrgb(point.baseColor.rgb), alpha);
#else
    // Half floats end at 65504.
    return vec4(hotset_IsLinear > 0.0 ? clamp(light * hotset_EyeAndExposure.w, -6e4, 6e4) : toScreen(light), alpha);
#endif
}

vec4 finish(Surface point) {
    return finish(point, shade(point));
}
