#pragma once
// Random numbers that depend only on the pixel and the sample, so that a picture comes out the same each time.

uint hotset_randomState;
uint hotset_sharedRandomState;

// The PCG hash: Jarzynski and Olano, "Hash Functions for GPU Rendering" (2020).
uint hotset_hash(uint value) {
    uint state = value * 747796405u + 2891336453u;
    uint word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (word >> 22u) ^ word;
}

void hotset_seed(uvec2 pixel, uint sampleIndex) {
    hotset_randomState = hotset_hash(pixel.x + hotset_hash(pixel.y + hotset_hash(sampleIndex)));
    hotset_sharedRandomState = hotset_hash((pixel.x >> 2u) + hotset_hash((pixel.y >> 1u) + hotset_hash(~sampleIndex)));
}

// Returns a number from 0 up to 1.
float hotset_random() {
    hotset_randomState = hotset_hash(hotset_randomState);
    return float(hotset_randomState >> 8u) / 16777216.0;
}

// Returns a number that is the same for a few neighbouring pixels, which the GPU runs in step.
float hotset_sharedRandom(int use) {
    return float(hotset_hash(hotset_sharedRandomState + uint(use)) >> 8u) / 16777216.0;
}

vec2 hotset_random2() {
    float first = hotset_random();
    return vec2(first, hotset_random());
}

// Returns a point of the unit square. The points of one pixel's samples spread more evenly than random ones would: they
// are Martin Roberts's R2 sequence, shifted at random for each pixel and each `use`.
vec2 hotset_evenPoint(uvec2 pixel, uint sampleIndex, uint use) {
    uint shift = hotset_hash(pixel.x + hotset_hash(pixel.y + hotset_hash(~use)));
    uvec2 point = uvec2(shift, hotset_hash(shift)) + sampleIndex * uvec2(3242174889u, 2447445414u);
    return vec2(point >> 8u) / 16777216.0;
}

// Returns a matrix whose columns are two tangents and the unit normal.
mat3 hotset_frameAround(vec3 normal) {
    vec3 tangent = normalize(cross(normal, abs(normal.y) < 0.9 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0)));
    return mat3(tangent, cross(normal, tangent), normal);
}

// These map a point of the unit square evenly onto the unit disc, and onto the unit sphere.
vec2 hotset_onDisc(vec2 point) {
    return vec2(cos(6.2831853 * point.x), sin(6.2831853 * point.x)) * sqrt(point.y);
}

vec3 hotset_onSphere(vec2 point) {
    float height = 1.0 - 2.0 * point.y;
    return vec3(hotset_onDisc(vec2(point.x, 1.0 - height * height)), height);
}
