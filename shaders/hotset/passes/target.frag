#version 330 core
// Shows a render target over the whole picture: one mip level of one face or layer.

in vec2 UV;
out vec4 FragColor;

// x, y: the values that show as black and as white. z: the mip level. w: the face or layer.
uniform vec4 hotset_Shown;
// Takes a texel to the colour to show, which picks the channels.
uniform mat4 hotset_Channels;

#if defined(HOTSET_READS_CUBE)
uniform samplerCube hotset_Image;

vec4 readTarget(float level, float face) {
    // The direction of this point on each face, in OpenGL's order: +X, -X, +Y, -Y, +Z, -Z.
    vec2 onFace = UV * 2.0 - 1.0;
    vec3 directions[6] = vec3[](
        vec3(1.0, -onFace.y, -onFace.x),
        vec3(-1.0, -onFace.y, onFace.x),
        vec3(onFace.x, 1.0, onFace.y),
        vec3(onFace.x, -1.0, -onFace.y),
        vec3(onFace.x, -onFace.y, 1.0),
        vec3(-onFace.x, -onFace.y, -1.0));
    return textureLod(hotset_Image, directions[int(face)], level);
}
#elif defined(HOTSET_READS_ARRAY)
uniform sampler2DArray hotset_Image;

vec4 readTarget(float level, float layer) {
    return textureLod(hotset_Image, vec3(UV, layer), level);
}
#else
uniform sampler2D hotset_Image;

vec4 readTarget(float level, float unusedLayer) {
    return textureLod(hotset_Image, UV, level);
}
#endif

void main() {
    float black = hotset_Shown.x;
    float white = hotset_Shown.y;
    vec4 value = hotset_Channels * readTarget(hotset_Shown.z, hotset_Shown.w);
    FragColor = vec4((value.rgb - black) / (white - black), 1.0);
}
