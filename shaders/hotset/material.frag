#version 330 core
// The built-in material. The renderer defines HOTSET_<map> as the UV set for each map that there is, and leaves out
// the rest. It also decodes BaseColor and Emissive from sRGB, once for each draw.

#include <hotset/pbr.glsl>
// Made from the table in `format/mesh/parameters.rs`.
#include <hotset/parameters.glsl>

in vec3 WorldPos;
in vec3 WorldNormal;
in vec4 WorldTangent;
in vec4 VertexColor;
in vec2 UV;
#ifdef HOTSET_SECOND_UV
in vec2 UV1;
#endif

out vec4 FragColor;

uniform float hotset_Opaque;
uniform float hotset_LeastAlpha;

vec2 moved(mat3 transform, vec2 uv) {
    return (transform * vec3(uv, 1.0)).xy;
}

vec4 filtered(sampler2D map, vec2 uv) {
#ifdef HOTSET_ANISOTROPY
    // In place of the driver's anisotropic filter: up to eight reads along the long side of the pixel's footprint.
    vec2 across = dFdx(uv), up = dFdy(uv), size = vec2(textureSize(map, 0));
    vec2 sides = max(vec2(length(across * size), length(up * size)), 1.0);
    float longer = max(sides.x, sides.y);
    int reads = clamp(int(longer / min(sides.x, sides.y) + 0.5), 1, 8);
    vec2 stride = (sides.x > sides.y ? across : up) / float(reads);
    float level = log2(longer / float(reads));
    vec4 sum = vec4(0.0);
    for (int at = 0; at < reads; at++) sum += textureLod(map, uv + stride * (float(at) - 0.5 * float(reads - 1)), level);
    return sum / float(reads);
#else
    return texture(map, uv);
#endif
}

vec3 surfaceNormal() {
    vec3 normal = WorldNormal;
#if defined(HOTSET_NormalMap) || defined(HOTSET_BumpMap)
#ifdef HOTSET_NormalMap
    vec3 tilt = filtered(NormalMap, moved(NormalMapTransform, HOTSET_NormalMap)).xyz * 2.0 - 1.0;
#else
    vec2 uv = moved(BumpMapTransform, HOTSET_BumpMap);
    vec3 texel = vec3(1.0 / vec2(textureSize(BumpMap, 0)), 0.0);
    vec2 before = vec2(texture(BumpMap, uv - texel.xz).r, texture(BumpMap, uv - texel.zy).r);
    vec2 after = vec2(texture(BumpMap, uv + texel.xz).r, texture(BumpMap, uv + texel.zy).r);
    vec3 tilt = vec3(2.0 * (before - after), 1.0);
#endif
    vec3 bitangent = cross(normal, WorldTangent.xyz) * WorldTangent.w;
    normal = (tilt.x * WorldTangent.xyz + tilt.y * bitangent) * NormalScale + tilt.z * normal;
#endif
    return gl_FrontFacing ? normal : -normal;
}

void main() {
    vec4 base = BaseColor;
    float metallic = Metallic, roughness = Roughness, occlusion = 1.0;
    vec3 emissive = Emissive;
#ifdef HOTSET_COLORS
    base *= VertexColor;
#endif
#ifdef HOTSET_DiffuseMap
    vec4 diffuse = filtered(DiffuseMap, moved(DiffuseMapTransform, HOTSET_DiffuseMap));
    base.rgb *= diffuse.rgb;
#ifndef HOTSET_OpacityMap
    base.a *= diffuse.a;
#endif
#endif
#ifdef HOTSET_OpacityMap
    base.a *= filtered(OpacityMap, moved(OpacityMapTransform, HOTSET_OpacityMap)).HOTSET_OPACITY_CHANNEL;
#endif
#ifdef HOTSET_RoughnessMap
    roughness *= filtered(RoughnessMap, moved(RoughnessMapTransform, HOTSET_RoughnessMap)).g;
#endif
#ifdef HOTSET_MetallicMap
    metallic *= filtered(MetallicMap, moved(MetallicMapTransform, HOTSET_MetallicMap)).b;
#endif
#ifdef HOTSET_OcclusionMap
    occlusion = mix(1.0, filtered(OcclusionMap, moved(OcclusionMapTransform, HOTSET_OcclusionMap)).r, OcclusionStrength);
#endif
#ifdef HOTSET_EmissiveMap
    emissive *= filtered(EmissiveMap, moved(EmissiveMapTransform, HOTSET_EmissiveMap)).rgb;
#endif
    vec3 normal = surfaceNormal();
#ifdef HOTSET_MASK
    if (base.a < AlphaCutoff) discard;
#endif
#ifdef HOTSET_SOLID_PARTS
    if (base.a < hotset_LeastAlpha) discard;
#endif

#if defined(HOTSET_DEPTH_ONLY)
    vec3 shown = vec3(0.0);
#elif defined(HOTSET_SHOW_NORMALS)
    vec3 shown = normalize(normal) * 0.5 + 0.5;
#elif defined(HOTSET_SHOW_UV)
    vec3 shown = vec3(fract(UV) * 0.8 + 0.2, 0.5) * (mod(floor(UV.x * 16.0) + floor(UV.y * 16.0), 2.0) * 0.4 + 0.6);
#elif defined(HOTSET_SHOW_METALLIC)
    vec3 shown = vec3(metallic);
#elif defined(HOTSET_SHOW_ROUGHNESS)
    vec3 shown = vec3(roughness);
#elif defined(HOTSET_UNLIT)
    vec3 shown = linearToSrgb(base.rgb);
#else
    vec3 shown = toScreen(shade(WorldPos, normal, base.rgb, metallic, roughness, occlusion) + emissive);
#endif
    FragColor = vec4(shown, mix(base.a, 1.0, hotset_Opaque));
}
