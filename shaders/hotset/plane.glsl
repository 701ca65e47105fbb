#pragma once
// Where the ray through a point of the picture meets a level plane.

uniform mat3 hotset_Rays;
uniform vec3 hotset_Eye;
uniform mat4 hotset_TurnAndProject;

// From the eye. `along` is not above 0 if it misses.
vec3 hotset_toPlane(vec2 uv, float height, out float along) {
    bool isOrthographic = hotset_TurnAndProject[3].w == 1.0;
    vec3 aside = isOrthographic ? hotset_Rays * vec3(uv * 2.0 - 1.0, 0.0) : vec3(0.0);
    vec3 ray = isOrthographic ? hotset_Rays[2] : hotset_Rays * vec3(uv * 2.0 - 1.0, 1.0);
    along = (height - hotset_Eye.y - aside.y) / ray.y;
    return aside + ray * along;
}

float hotset_depthOf(vec3 fromEye) {
    vec4 projected = hotset_TurnAndProject * vec4(fromEye, 1.0);
    return min(projected.z / projected.w * 0.5 + 0.5, 1.0);
}
