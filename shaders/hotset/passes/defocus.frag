#version 330 core
// Depth of field. A thin lens spreads each point into a disc, its circle of confusion: Potmesil and Chakravarty, "A Lens
// and Aperture Camera Model for Synthetic Image Generation" (1981). Each pixel gathers the discs that reach it, as in
// Jimenez, "Next Generation Post Processing in Call of Duty: Advanced Warfare" (2014).

#include <hotset/lighting.glsl>
#include <hotset/view.glsl>

in vec2 UV;
out vec4 FragColor;

// Linear light, with mips.
uniform sampler2D hotset_Image;
uniform sampler2D SceneDepth;
uniform vec2 hotset_ApertureAndFocus;
// The least and the greatest distance of the scene's bounds along the view.
uniform vec2 hotset_DepthRange;
uniform vec2 Resolution;

const int TAPS = 96;
const float PI = 3.14159265;
const float GOLDEN_ANGLE = 2.39996323;
// No disc has a larger radius than this share of the picture's height.
const float LARGEST_RADIUS = 0.04;
// A disc of this radius has the area of one pixel.
const float SHARP_RADIUS = 0.5642;

// Returns the radius of the circle of confusion in pixels, for a distance along the view.
float blurRadius(float viewDistance) {
    float aperture = hotset_ApertureAndFocus.x;
    float focus = hotset_ApertureAndFocus.y;
    float pixelsPerUnit = 0.5 * Resolution.y / length(hotset_Rays[1]) / (hotset_isOrthographic() ? 1.0 : viewDistance);
    float radius = aperture * abs(viewDistance - focus) / focus * pixelsPerUnit;
    return clamp(radius, SHARP_RADIUS, max(LARGEST_RADIUS * Resolution.y, SHARP_RADIUS));
}

float distanceAt(vec2 uv) {
    return hotset_viewDistance(textureLod(SceneDepth, uv, 0.0).r);
}

void main() {
    float ownDistance = distanceAt(UV);
    float ownRadius = blurRadius(ownDistance);
    // What lies behind this pixel cannot blur over it, so only its own disc and those of nearer things count.
    float reach = max(ownRadius, blurRadius(max(hotset_DepthRange.x, Near + 1e-6)));

    // A disc's light is spread over its area.
    float weightSum = 1.0 / (PI * ownRadius * ownRadius);
    vec4 sum = texelFetch(hotset_Image, ivec2(gl_FragCoord.xy), 0) * weightSum;
    // The taps lie on a spiral. They are denser near the middle, where small discs need them.
    float stride = (reach - SHARP_RADIUS) / float(TAPS);
    for (int tap = 0; tap < TAPS; tap++) {
        float radius = SHARP_RADIUS + (float(tap) + 0.5) * stride;
        float angle = float(tap) * GOLDEN_ANGLE;
        vec2 uv = UV + vec2(cos(angle), sin(angle)) * radius / Resolution;
        float tapDistance = distanceAt(uv);
        float tapRadius = tapDistance > ownDistance ? min(blurRadius(tapDistance), ownRadius) : blurRadius(tapDistance);
        if (tapRadius > radius) {
            float area = 2.0 * PI * radius * stride;
            float weight = area / (PI * tapRadius * tapRadius);
            sum += hotset_withoutNan(textureLod(hotset_Image, uv, 0.5 * log2(max(area, 1.0)))) * weight;
            weightSum += weight;
        }
    }
    FragColor = sum / weightSum;
}
