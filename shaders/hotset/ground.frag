#version 330 core
// An unseen floor, which darkens what is behind it by the share of its light that the scene blocks.

#include <hotset/plane.glsl>
#include <hotset/shadows.glsl>

in vec2 UV;
out vec4 FragColor;

void main() {
    const vec3 UP = vec3(0.0, 1.0, 0.0);
    float along, height = hotset_LampTileAndGround.w;
    vec3 fromEye = hotset_toPlane(UV, height, along), position = hotset_Eye + fromEye;
    if (!(along > 0.0) || hotset_Eye.y < height) discard;

    vec3 sun = hotset_SunColorAndAmbience.rgb * max(hotset_SunAndLightCount.y, 0.0);
    vec3 whole = hotset_diffuseLight(UP) + sun, lost = sun * (1.0 - sunShadow(position, UP));
    for (int lamp = 0; lamp < int(hotset_SunAndLightCount.w); lamp++) {
        vec3 toLight, arriving = hotset_lampLight(lamp, position, toLight);
        whole += arriving * max(toLight.y, 0.0);
        lost += arriving * max(toLight.y, 0.0) * (1.0 - hotset_lampShadow(lamp, position, UP, toLight));
    }
#ifdef HOTSET_REFINED
    for (int ray = 0; ray < 4; ray++) {
        vec3 blocked, bounced;
        hotset_traceSky(ray, position, UP, blocked, bounced);
        lost += max(blocked - 0.5 * bounced, 0.0) * max(hotset_SkyRayData[2 * ray].y, 0.0) / 3.14159265;
    }
#endif
    gl_FragDepth = hotset_depthOf(fromEye);
    FragColor = vec4(0.0, 0.0, 0.0, luminance(lost) / max(luminance(whole), 1e-9));
}
