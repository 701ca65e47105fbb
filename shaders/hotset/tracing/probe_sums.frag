#version 330 core
// Gathers one sweep of `probe_rays.frag` into tiles like those of the light cache. Blending adds it to the earlier
// sweeps. The row above each tile has the six faces' light, then the sky's light on each as if nothing were in the way,
// and then the share of the rays that started inside a solid.

#include <hotset/light_cache.glsl>

out vec4 FragColor;

uniform sampler2D hotset_Sum0;
uniform sampler2D hotset_Sum1;
uniform sampler2D hotset_Sum2;
uniform sampler2D hotset_Sum3;
// The number of the sweep, from 0.
uniform int Iteration;

float cosineTo(vec4 lightSample, vec3 normal) {
    return max(dot(hotset_unpackDirection(uint(lightSample.a)), normal), 0.0);
}

void main() {
    const int side = hotset_PROBE_SIDE;

    ivec2 tile = ivec2(gl_FragCoord.xy) / ivec2(side, side + 1);
    ivec2 inTile = ivec2(gl_FragCoord.xy) - tile * ivec2(side, side + 1);
    FragColor = Iteration == 0 && inTile.y < side ? texelFetch(hotset_Sum3, tile * side + inTile, 0) : vec4(0.0);
    if (inTile.y < side) {
        return;
    }
    int face = inTile.x % 6;
    vec3 normal = vec3(equal(ivec3(face >> 1), ivec3(0, 1, 2))) * float(1 - 2 * (face & 1));
    vec4 light = vec4(0.0);
    vec2 openSkyAndInside = vec2(0.0);
    for (int ray = 0; ray < side * side; ray++) {
        ivec2 texel = tile * side + ivec2(ray % side, ray / side);
        vec4 bounced = texelFetch(hotset_Sum0, texel, 0);
        vec4 emitted = texelFetch(hotset_Sum1, texel, 0);
        vec4 sky = texelFetch(hotset_Sum2, texel, 0);
        light.rgb += bounced.rgb * cosineTo(bounced, normal) + emitted.rgb * cosineTo(emitted, normal);
        light.a += sky.r * cosineTo(sky, normal);
        openSkyAndInside += vec2(sky.g * cosineTo(sky, normal), sky.b);
    }
    FragColor = (inTile.x < 6 ? light : vec4(openSkyAndInside[int(inTile.x >= 12)])) / float(side * side);
}
