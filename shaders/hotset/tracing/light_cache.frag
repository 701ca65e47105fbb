#version 330 core
// Makes the light cache from the sums of `probe_sums.frag`.

#include <hotset/light_cache.glsl>

out vec4 FragColor;

uniform sampler2D hotset_Image;
// The number of sweeps.
uniform int Iteration;

// A probe is not used if more than this share of its rays start inside a solid.
const float MOST_INSIDE = 0.2;

void main() {
    const int side = hotset_PROBE_SIDE;

    ivec2 pixel = ivec2(gl_FragCoord.xy);
    ivec2 inTile = pixel % ivec2(side, side + 1);
    ivec2 row = pixel - inTile + ivec2(0, side);
    vec4 sum = texelFetch(hotset_Image, pixel, 0);
    if (inTile.y < side) {
        bool isInside = texelFetch(hotset_Image, row + ivec2(12, 0), 0).r / float(Iteration) > MOST_INSIDE;
        // Every point lies behind this plane.
        FragColor = isInside ? vec4(0.0, 0.0, 0.0, -1.0) : sum;
    } else {
        float openSky = texelFetch(hotset_Image, row + ivec2(6 + inTile.x % 6, 0), 0).r;
        FragColor = vec4(sum.rgb / float(Iteration), openSky != 0.0 ? sum.a / openSky : 0.0);
    }
}
