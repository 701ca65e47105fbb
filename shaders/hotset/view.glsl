#pragma once
// The view of a pass: from a place in the picture and its depth back to the world.

#include <hotset/lighting.glsl>

// The camera's right, up and forward in world space. The first two reach from the picture's middle to its edge.
uniform mat3 hotset_Rays;
uniform float hotset_Near;
uniform float hotset_Far;
// The near and far planes if the view is orthographic, and otherwise zero.
uniform vec2 hotset_OrthoRange;

bool hotset_isOrthographic() {
    return hotset_OrthoRange.y > 0.0;
}

// Returns the distance along the view for a value of the depth buffer.
float hotset_viewDistance(float depth) {
    return hotset_isOrthographic() ? mix(hotset_Near, hotset_Far, depth)
        : hotset_Near * hotset_Far / (hotset_Far * (1.0 - depth) + hotset_Near * depth);
}

// Returns the position in world space that shows at `uv`, at a distance along the view.
vec3 hotset_pointAt(vec2 uv, float viewDistance) {
    vec2 aside = (uv * 2.0 - 1.0) * (hotset_isOrthographic() ? 1.0 : viewDistance);
    return hotset_CameraPosition + hotset_Rays * vec3(aside, viewDistance);
}
