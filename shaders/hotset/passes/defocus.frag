#version 330 core
// Depth of field. Each pixel gathers the circles of confusion that reach it, as in Jimenez, "Next Generation Post
// Processing in Call of Duty: Advanced Warfare" (2014).

#include <hotset/defocus.glsl>
#include <hotset/lighting.glsl>

in vec2 UV;
out vec4 FragColor;

// What `out_of_focus.frag` has written, with mips.
uniform sampler2D hotset_Image;
// The least and the greatest distance of the scene's bounds along the view.
uniform vec2 hotset_DepthRange;

const int TAPS = 96;
const float PI = 3.14159265;
const float GOLDEN_ANGLE = 2.39996323;

// Returns the light at a tap that stands for an area in pixels. `blurRadius` is that of what the tap lies on.
vec4 lightAt(vec2 uv, float area, float blurRadius) {
    vec4 light = hotset_withoutNan(textureLod(hotset_Lit, uv, 0.0));
    if (blurRadius > 2.0) {
        // Each tap covers twice its area, which closes the gaps between them.
        vec4 weighted = textureLod(hotset_Image, uv, 0.5 * log2(max(2.0 * area, 1.0)));
        light.rgb = weighted.rgb / weighted.a;
    }
    return light;
}

// Returns how much of a disc's light is spread at all. One of about a pixel would meet too few taps to come out round.
float spreadShare(float discRadius) {
    return smoothstep(1.0, 2.0, discRadius);
}

void main() {
    float ownDistance = hotset_distanceAt(UV);
    float ownRadius = hotset_blurRadius(ownDistance);
    // Only this pixel's own disc and those of nearer things can reach it.
    float reach = max(ownRadius, hotset_blurRadius(max(hotset_DepthRange.x, hotset_Near + 1e-6)));

    vec4 sum = vec4(0.0);
    float weightSum = 0.0;
    // The taps lie on a spiral. They are denser near the middle, where small discs need them.
    for (int tap = 0; tap < TAPS; tap++) {
        float along = (float(tap) + 0.5) / float(TAPS);
        float radius = mix(hotset_SHARP_RADIUS, reach, along * sqrt(along));
        float stride = 1.5 * sqrt(along) * (reach - hotset_SHARP_RADIUS) / float(TAPS);
        float angle = float(tap) * GOLDEN_ANGLE;
        vec2 uv = UV + vec2(cos(angle), sin(angle)) * radius / Resolution;
        float tapDistance = hotset_distanceAt(uv);
        float tapRadius = hotset_blurRadius(tapDistance);
        // What lies behind this pixel cannot blur over it, but shows through it as far as it is blurred itself.
        float discRadius = tapDistance > ownDistance ? ownRadius : tapRadius;
        if (discRadius > radius) {
            // A disc's light is spread over its area.
            float area = 2.0 * PI * radius * stride;
            float weight = spreadShare(discRadius) * area / (PI * discRadius * discRadius);
            sum += lightAt(uv, area, tapRadius) * weight;
            weightSum += weight;
        }
    }
    // The pixel itself shows only where the other discs leave room.
    float mostOwnWeight = mix(1.0, 1.0 / (PI * ownRadius * ownRadius), spreadShare(ownRadius));
    float ownWeight = clamp(1.0 - weightSum, 0.0, mostOwnWeight);
    sum += texelFetch(hotset_Lit, ivec2(gl_FragCoord.xy), 0) * ownWeight;
    FragColor = sum / (weightSum + ownWeight);
}
