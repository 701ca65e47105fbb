#pragma once
// Noise from whole-number hashing, which comes out the same on every GPU. All results are from 0 to 1.

// A random number for each unit cell.
float cellNoise(vec3 point) {
    uvec3 cell = uvec3(ivec3(floor(point)));
    uint bits = cell.x * 0x9e3779b1u ^ cell.y * 0x85ebca77u ^ cell.z * 0xc2b2ae3du;
    bits = (bits ^ bits >> 15u) * 0x2c1b3c6du + 1u;
    bits = (bits ^ bits >> 13u) * 0x297a2d39u;
    return float(bits >> 8u) / 16777216.0;
}

// Smooth, with bumps about one unit apart.
float valueNoise(vec3 point) {
    vec3 ease = smoothstep(0.0, 1.0, fract(point));
    vec2 step = vec2(0.0, 1.0);
    vec3 cell = floor(point);
    vec4 near = vec4(cellNoise(cell), cellNoise(cell + step.yxx), cellNoise(cell + step.xyx), cellNoise(cell + step.yyx));
    vec4 far = vec4(cellNoise(cell + step.xxy), cellNoise(cell + step.yxy), cellNoise(cell + step.xyy), cellNoise(cell + step.yyy));
    vec4 layer = mix(near, far, ease.z);
    vec2 row = mix(layer.xy, layer.zw, ease.y);
    return mix(row.x, row.y, ease.x);
}

// Layers of `valueNoise`, each twice as fine and half as strong as the one before.
float fractalNoise(vec3 point, int layers) {
    float sum = 0.0, total = 0.0, weight = 1.0;
    for (int layer = 0; layer < layers; layer++) {
        sum += weight * valueNoise(point);
        total += weight;
        weight *= 0.5;
        point = point * 2.03 + 17.0;
    }
    return sum / total;
}

float cellNoise(vec2 point) { return cellNoise(vec3(point, 0.0)); }
float valueNoise(vec2 point) { return valueNoise(vec3(point, 0.0)); }
float fractalNoise(vec2 point, int layers) { return fractalNoise(vec3(point, 0.0), layers); }
