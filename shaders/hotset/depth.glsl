#pragma once
// Reading the depth buffer.

// Returns the distance along the view, in world units, for a value from `SceneDepth` or `gl_FragCoord.z`.
// This undoes a perspective projection. Pass the uniforms `Near` and `Far` as its planes.
float linearDepth(float depth, float near, float far) {
    return near * far / (far * (1.0 - depth) + near * depth);
}
