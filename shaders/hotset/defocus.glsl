#pragma once
// A thin lens spreads each point into a disc, its circle of confusion: Potmesil and Chakravarty, "A Lens and Aperture
// Camera Model for Synthetic Image Generation" (1981).

#include <hotset/view.glsl>

// The scene's linear light.
uniform sampler2D hotset_Lit;
uniform sampler2D SceneDepth;
uniform vec2 hotset_ApertureAndFocus;
uniform vec2 Resolution;

// A disc of this radius has the area of one pixel.
const float hotset_SHARP_RADIUS = 0.5642;

// Returns the radius that no disc exceeds, in pixels.
float hotset_largestBlurRadius() {
    return max(0.04 * Resolution.y, hotset_SHARP_RADIUS);
}

// Returns the radius of the circle of confusion in pixels, for a distance along the view.
float hotset_blurRadius(float viewDistance) {
    float aperture = hotset_ApertureAndFocus.x;
    float focus = hotset_ApertureAndFocus.y;
    float pixelsPerUnit = 0.5 * Resolution.y / length(hotset_Rays[1]) / (hotset_isOrthographic() ? 1.0 : viewDistance);
    float radius = aperture * abs(viewDistance - focus) / focus * pixelsPerUnit;
    return clamp(radius, hotset_SHARP_RADIUS, hotset_largestBlurRadius());
}

// Returns the distance along the view of what shows at `uv`. The background lies far beyond the far plane.
float hotset_distanceAt(vec2 uv) {
    float depth = textureLod(SceneDepth, uv, 0.0).r;
    return depth == 1.0 ? 1e4 * max(hotset_Far, hotset_ApertureAndFocus.y) : hotset_viewDistance(depth);
}
