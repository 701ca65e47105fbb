#version 330 core
// Shows a render target over the whole picture: one mip level of one face or layer.

in vec2 UV;
out vec4 FragColor;

// x, y: the values that show as black and as white. z: the mip level. w: the face or layer.
uniform vec4 hotset_Shown;
// Takes a texel to the colour to show, which picks the channels.
uniform mat4 hotset_Channels;

uniform HOTSET_SHOWN_SAMPLER hotset_Image;

// Returns the direction of this point on a face. The faces are in OpenGL's order: +X, -X, +Y, -Y, +Z, -Z.
vec3 onCube(float face) {
    vec2 onFace = UV * 2.0 - 1.0;
    vec3 directions[6] = vec3[](
        vec3(1.0, -onFace.y, -onFace.x),
        vec3(-1.0, -onFace.y, onFace.x),
        vec3(onFace.x, 1.0, onFace.y),
        vec3(onFace.x, -1.0, -onFace.y),
        vec3(onFace.x, -onFace.y, 1.0),
        vec3(-onFace.x, -onFace.y, -1.0));
    return directions[int(face)];
}

// This defines `readTarget` for each kind of target that holds one kind of number.
#define READERS(Flat, Cube, Array, Volume) \
    vec4 readTarget(Flat map, float level, float slice) { return vec4(textureLod(map, UV, level)); } \
    vec4 readTarget(Cube map, float level, float slice) { return vec4(textureLod(map, onCube(slice), level)); } \
    vec4 readTarget(Array map, float level, float slice) { return vec4(textureLod(map, vec3(UV, slice), level)); } \
    vec4 readTarget(Volume map, float level, float slice) { \
        float depth = float(max(textureSize(map, 0).z >> int(level), 1)); \
        return vec4(textureLod(map, vec3(UV, (slice + 0.5) / depth), level)); \
    }

READERS(sampler2D, samplerCube, sampler2DArray, sampler3D)
READERS(isampler2D, isamplerCube, isampler2DArray, isampler3D)
READERS(usampler2D, usamplerCube, usampler2DArray, usampler3D)

void main() {
    float black = hotset_Shown.x;
    float white = hotset_Shown.y;
    vec4 value = hotset_Channels * readTarget(hotset_Image, hotset_Shown.z, hotset_Shown.w);
    FragColor = vec4((value.rgb - black) / (white - black), 1.0);
}
