#version 330 core
// The vertex shader of the built-in material, and of a model that names only a fragment shader.

in vec3 Position;
in vec3 Normal;
in vec4 Tangent;
in vec4 Color;
in vec2 TexCoord;

out vec3 WorldPos;
out vec3 WorldNormal;
out vec4 WorldTangent;
out vec4 VertexColor;
out vec2 UV;

#ifdef HOTSET_SECOND_UV
in vec2 TexCoord1;
out vec2 UV1;
#endif

#ifdef HOTSET_SCALE
flat out float hotset_Scale;
#endif

#ifdef HOTSET_GLSL_VIEWER
out vec4 v_position;
out vec3 v_normal;
out vec4 v_tangent;
out vec4 v_color;
out vec2 v_texcoord;
#endif

#ifdef HOTSET_INSTANCED
in vec4 hotset_Row0;
in vec4 hotset_Row1;
in vec4 hotset_Row2;
#else
uniform mat4 hotset_World;
#endif

#ifdef HOTSET_TINTED
in vec4 hotset_Row3;
flat out vec3 hotset_Tint;
#endif

uniform vec3 hotset_Eye;
uniform mat4 hotset_TurnAndProject;

#ifdef HOTSET_SRGB_COLORS
#include <hotset/color.glsl>
#endif

void main() {
#ifdef HOTSET_INSTANCED
    mat4x3 world = transpose(mat3x4(hotset_Row0, hotset_Row1, hotset_Row2));
#else
    mat4x3 world = mat4x3(hotset_World);
#endif
    vec3 turned = mat3(world) * Position;
    // Subtracting the eye before projecting keeps a model far from the origin steady.
    vec3 fromEye = turned + (world[3] - hotset_Eye);
    gl_Position = hotset_TurnAndProject * vec4(fromEye, 1.0);
    WorldPos = turned + world[3];

    // The cofactors are the inverse transpose but for a factor, and still exist when a scale is zero.
    mat3 cofactors = mat3(cross(world[1], world[2]), cross(world[2], world[0]), cross(world[0], world[1]));
    float handedness = dot(world[0], cofactors[0]) < 0.0 ? -1.0 : 1.0;
    vec3 normal = cofactors * Normal * handedness;
    WorldNormal = normal * inversesqrt(max(dot(normal, normal), 1e-36));
#ifdef HOTSET_TWO_SIDED
    // Exporters write a sheet as two faces, back to back. The one that is turned away steps back by 1/3000 of its
    // distance, and by a few of the depth buffer's steps.
    mat4 lens = hotset_TurnAndProject;
    bool isOrthographic = lens[3].w == 1.0;
    vec3 away = isOrthographic ? vec3(lens[0].z, lens[1].z, lens[2].z) : fromEye;
    float recess = isOrthographic ? 1e-4 : 1e-6 * gl_Position.w - 3e-4 * lens[3].z;
    gl_Position.z += dot(normal, away) > 0.0 ? recess : 0.0;
#endif
    vec3 tangent = mat3(world) * Tangent.xyz;
    WorldTangent = vec4(tangent * inversesqrt(max(dot(tangent, tangent), 1e-36)), Tangent.w * handedness);

    UV = TexCoord;
#ifdef HOTSET_TINTED
    hotset_Tint = hotset_Row3.rgb;
#endif
#ifdef HOTSET_SCALE
    hotset_Scale = (length(world[0]) + length(world[1]) + length(world[2])) / 3.0;
#endif
#ifdef HOTSET_SECOND_UV
    UV1 = TexCoord1;
#endif
#ifdef HOTSET_SRGB_COLORS
    VertexColor = vec4(srgbToLinear(Color.rgb), Color.a);
#else
    VertexColor = Color;
#endif
#ifdef HOTSET_GLSL_VIEWER
    v_position = vec4(WorldPos, 1.0);
    v_normal = WorldNormal;
    v_tangent = WorldTangent;
    v_color = Color;
    v_texcoord = UV;
#endif
}
