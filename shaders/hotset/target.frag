#version 330 core
// One level of one face or layer of a target, over the whole picture.

in vec2 UV;
out vec4 FragColor;

// The values that show as black and as white, the level, and the face or layer.
uniform vec4 hotset_Shown;
// Picks the channels.
uniform mat4 hotset_Channels;

#if defined(HOTSET_READS_CUBE)
uniform samplerCube hotset_Image;

vec4 texel() {
    vec2 at = UV * 2.0 - 1.0;
    vec3 faces[6] = vec3[](
        vec3(1.0, -at.y, -at.x), vec3(-1.0, -at.y, at.x), vec3(at.x, 1.0, at.y),
        vec3(at.x, -1.0, -at.y), vec3(at.x, -at.y, 1.0), vec3(-at.x, -at.y, -1.0));
    return textureLod(hotset_Image, faces[int(hotset_Shown.w)], hotset_Shown.z);
}
#elif defined(HOTSET_READS_ARRAY)
uniform sampler2DArray hotset_Image;

vec4 texel() {
    return textureLod(hotset_Image, vec3(UV, hotset_Shown.w), hotset_Shown.z);
}
#else
uniform sampler2D hotset_Image;

vec4 texel() {
    return textureLod(hotset_Image, UV, hotset_Shown.z);
}
#endif

void main() {
    vec4 value = hotset_Channels * texel();
    FragColor = vec4((value.rgb - hotset_Shown.x) / (hotset_Shown.y - hotset_Shown.x), 1.0);
}
