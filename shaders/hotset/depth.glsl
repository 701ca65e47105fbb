#pragma once

// The distance along the view, from a value in `SceneDepth` or `gl_FragCoord.z`. Pass `Near` and `Far`.
float linearDepth(float depth, float near, float far) {
    return near * far / (far * (1.0 - depth) + near * depth);
}
