#version 330 core
// A shadow catcher: an unseen floor that darkens what is behind it by the share of its light that the scene blocks.

#include <hotset/fog.glsl>
#include <hotset/lamps.glsl>
#include <hotset/plane.glsl>

in vec2 UV;
out vec4 FragColor;

void main() {
    const float PI = 3.14159265;
    const vec3 UP = vec3(0.0, 1.0, 0.0);

    float height = hotset_GroundHeight;
    float rayParameter;
    vec3 fromEye = hotset_toPlane(UV, height, rayParameter);
    vec3 position = hotset_Eye + fromEye;
    if (!(rayParameter > 0.0) || hotset_Eye.y < height) {
        discard;
    }

    // Since the normal is UP, the cosine of a light's angle is the y of its direction.
    vec3 sunLight = hotset_SunLight * max(hotset_ToSun.y, 0.0);
    vec3 unshadowedLight = hotset_diffuseLight(UP) + sunLight;
    vec3 lostLight = sunLight * (1.0 - sunShadow(position, UP));
#ifdef HOTSET_LIGHTS
    hotset_LampList lamps = hotset_lampsAt(position);
    for (int index = 0; index < lamps.count; index++) {
        hotset_Lamp lamp = hotset_lampIn(lamps, index);
        hotset_Incident incident = hotset_lampLight(lamp, position, UP);
        vec3 lampLight = incident.light * max(incident.toLight.y, 0.0);
        unshadowedLight += lampLight;
        lostLight += lampLight * (1.0 - hotset_lampShadow(lamp, position, UP));
    }
#endif
#ifdef HOTSET_REFINED
    for (int ray = 0; ray < hotset_SKY_RAY_COUNT; ray++) {
        vec3 blocked;
        vec3 bounced;
        hotset_traceSky(ray, position, UP, blocked, bounced);
        lostLight += max(blocked - 0.5 * bounced, 0.0) * max(hotset_SkyRayDirections[ray].y, 0.0) / PI;
    }
#endif
    gl_FragDepth = hotset_depthOf(fromEye);
    float lostShare = luminance(lostLight) / max(luminance(unshadowedLight), 1e-9);
    FragColor = vec4(0.0, 0.0, 0.0, lostShare * hotset_fogTransmittance(position));
}
