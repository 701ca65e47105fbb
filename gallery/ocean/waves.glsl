#pragma once
// The sea is a sum of waves with sharp crests, each shorter than the last and from another side.

uniform float Time;
uniform float Steepness = 0.14; // range 0 0.3

// Returns the height of the sea in y, and its slopes along x and z in those. Waves under `shortest` units fade out.
vec3 waves(vec2 position, float shortest) {
    vec3 sum = vec3(0.0);
    float wavelength = 9.0;
    for (int wave = 0; wave < 16; wave++) {
        vec2 direction = vec2(sin(float(wave) * 2.4), cos(float(wave) * 2.4));
        float waveNumber = 6.283 / wavelength;
        // In deep water, long waves run faster than short ones.
        float phase = waveNumber * dot(direction, position) - 0.5 * sqrt(9.81 * waveNumber) * Time + float(wave * wave);
        float crest = exp(sin(phase) - 1.0);
        vec2 slope = direction * crest * cos(phase);
        float fade = smoothstep(shortest, 2.0 * shortest, wavelength);
        sum += fade * Steepness * pow(0.94, float(wave)) * vec3(slope.x, (crest - 0.47) / waveNumber, slope.y);
        wavelength *= 0.77;
    }
    return sum;
}
