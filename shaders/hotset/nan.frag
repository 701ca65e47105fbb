#version 330 core
// NaN in magenta and infinity in cyan, over a dimmed grey picture.

out vec4 FragColor;

uniform sampler2D hotset_Image;

void main() {
    vec4 color = texelFetch(hotset_Image, ivec2(gl_FragCoord.xy), 0);
    // Compilers may assume that there is no NaN and drop `isnan`, so the bits are read.
    uvec4 bits = floatBitsToUint(color) & 0x7fffffffu;
    uint most = max(max(bits.x, bits.y), max(bits.z, bits.w));
    vec3 grey = vec3(0.6 * clamp(dot(color.rgb, vec3(0.3, 0.6, 0.1)), 0.0, 1.0));
    FragColor = vec4(most > 0x7f800000u ? vec3(1.0, 0.0, 1.0) : most == 0x7f800000u ? vec3(0.0, 1.0, 1.0) : grey, 1.0);
}
