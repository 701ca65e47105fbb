#pragma once
// Noise that is made by hashing whole numbers, and so comes out the same on every GPU. All results are from 0 to 1.

// Returns a random number that is the same throughout each unit cell.
float cellNoise(vec3 point) {
    uvec3 cell = uvec3(ivec3(floor(point)));
    // Multiplying by a large odd number spreads low bits upwards, and the shifts bring high bits back down.
    uint bits = (cell.x * 0x9e3779b1u) ^ (cell.y * 0x85ebca77u) ^ (cell.z * 0xc2b2ae3du);
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du + 1u;
    bits = (bits ^ (bits >> 13u)) * 0x297a2d39u;
    // A float holds 24 bits exactly, so the top 24 are divided by 2 to the power of 24.
    return float(bits >> 8u) / 16777216.0;
}

// Returns smooth noise with bumps about one unit apart, by blending random numbers at the eight corners of the cell.
float valueNoise(vec3 point) {
    vec3 weights = smoothstep(0.0, 1.0, fract(point));
    vec3 cell = floor(point);
    vec4 nearCorners = vec4(
        cellNoise(cell),
        cellNoise(cell + vec3(1.0, 0.0, 0.0)),
        cellNoise(cell + vec3(0.0, 1.0, 0.0)),
        cellNoise(cell + vec3(1.0, 1.0, 0.0)));
    vec4 farCorners = vec4(
        cellNoise(cell + vec3(0.0, 0.0, 1.0)),
        cellNoise(cell + vec3(1.0, 0.0, 1.0)),
        cellNoise(cell + vec3(0.0, 1.0, 1.0)),
        cellNoise(cell + vec3(1.0, 1.0, 1.0)));
    // Blend along z, then y, then x.
    vec4 squareCorners = mix(nearCorners, farCorners, weights.z);
    vec2 lineEnds = mix(squareCorners.xy, squareCorners.zw, weights.y);
    return mix(lineEnds.x, lineEnds.y, weights.x);
}

// Returns the weighted mean of layers (octaves) of `valueNoise`, each twice as fine and half as strong as the last.
float fractalNoise(vec3 point, int layers) {
    float sum = 0.0;
    float totalWeight = 0.0;
    float weight = 1.0;
    for (int layer = 0; layer < layers; layer++) {
        sum += weight * valueNoise(point);
        totalWeight += weight;
        weight *= 0.5;
        // The shift, and a factor that is not quite 2, keep the layers' grids from lining up.
        point = point * 2.03 + 17.0;
    }
    return sum / totalWeight;
}

// The functions for two dimensions are the slice at z = 0.

float cellNoise(vec2 point) {
    return cellNoise(vec3(point, 0.0));
}

float valueNoise(vec2 point) {
    return valueNoise(vec3(point, 0.0));
}

float fractalNoise(vec2 point, int layers) {
    return fractalNoise(vec3(point, 0.0), layers);
}
