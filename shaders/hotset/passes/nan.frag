#version 330 core
// Shows NaN in magenta and infinity in cyan, over a dimmed grey picture.

uniform sampler2D hotset_Image;

out vec4 FragColor;

void main() {
    const vec3 MAGENTA = vec3(1.0, 0.0, 1.0);
    const vec3 CYAN = vec3(0.0, 1.0, 1.0);
    // Without its sign, a float with these bits is infinite, and one with a higher pattern is NaN.
    const uint INFINITY_BITS = 0x7f800000u;
    const uint ALL_BUT_SIGN = 0x7fffffffu;

    vec4 color = texelFetch(hotset_Image, ivec2(gl_FragCoord.xy), 0);
    // Compilers may assume that there is no NaN and drop `isnan`, so the bits are read.
    uvec4 bits = floatBitsToUint(color) & ALL_BUT_SIGN;
    uint highest = max(max(bits.x, bits.y), max(bits.z, bits.w));
    if (highest > INFINITY_BITS) {
        FragColor = vec4(MAGENTA, 1.0);
    } else if (highest == INFINITY_BITS) {
        FragColor = vec4(CYAN, 1.0);
    } else {
        float brightness = clamp(dot(color.rgb, vec3(0.3, 0.6, 0.1)), 0.0, 1.0);
        FragColor = vec4(vec3(0.6 * brightness), 1.0);
    }
}
