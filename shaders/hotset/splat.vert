#version 330 core
// A Gaussian splat's ellipse on the screen, and its colour from here, by Kerbl and others, "3D Gaussian Splatting for
// Real-Time Radiance Field Rendering" (2023).

#include <hotset/color.glsl>

in vec3 Position;
in vec4 Color;
// The diagonal of its covariance, and then xy, xz and yz.
in vec3 hotset_Covariance0;
in vec3 hotset_Covariance1;

out vec4 hotset_Color;
// Both of its axes at one standard deviation, in clip space.
out vec4 hotset_Axes;

uniform mat4 hotset_World, ViewMatrix, ProjectionMatrix;
uniform vec3 hotset_Eye;
uniform vec2 Resolution;
uniform vec4 BaseColor; // color

#ifdef HOTSET_HARMONICS
in uvec4 hotset_Harmonics0;
in uvec4 hotset_Harmonics1;
in uvec4 hotset_Harmonics2;

vec4 bytesOf(uint word) {
    return vec4(uvec4(word, word >> 8, word >> 16, word >> 24) & 255u) - 128.0;
}

// Three words hold four coefficients.
vec3 weighted(uvec3 words, vec4 weights) {
    vec4 a = bytesOf(words.x), b = bytesOf(words.y), c = bytesOf(words.z);
    return mat4x3(a.xyz, vec3(a.w, b.xy), vec3(b.zw, c.x), c.yzw) * weights;
}

// The real spherical harmonics of degrees 1 to 3, with the Condon-Shortley phase.
vec3 harmonics(vec3 way) {
    float x = way.x, y = way.y, z = way.z, xx = x * x, yy = y * y, zz = z * z;
    uvec4 first = hotset_Harmonics0, second = hotset_Harmonics1, third = hotset_Harmonics2;
    vec3 sum = weighted(first.xyz, vec4(0.4886025 * vec3(-y, z, -x), 1.0925484 * x * y));
    sum += weighted(uvec3(first.w, second.xy),
        vec4(-1.0925484 * y * z, 0.3153916 * (3.0 * zz - 1.0), -1.0925484 * x * z, 0.5462742 * (xx - yy)));
    sum += weighted(uvec3(second.zw, third.x), vec4(
        -0.5900436 * y * (3.0 * xx - yy), 2.8906114 * x * y * z, -0.4570458 * y * (5.0 * zz - 1.0), 0.3731763 * z * (5.0 * zz - 3.0)));
    sum += weighted(third.yzw,
        vec4(-0.4570458 * x * (5.0 * zz - 1.0), 1.4453057 * z * (xx - yy), -0.5900436 * x * (xx - 3.0 * yy), 0.0));
    return sum * float(third.w >> 24) / (32.0 * 127.0);
}
#endif

void main() {
    vec3 fromEye = mat3(hotset_World) * Position + (hotset_World[3].xyz - hotset_Eye);
    gl_Position = ProjectionMatrix * vec4(mat3(ViewMatrix) * fromEye, 1.0);

    // How its place in pixels follows a step in its own space. Far outside the picture that would have no bound.
    mat3x4 toClip = mat3x4(ProjectionMatrix) * mat3(ViewMatrix) * mat3(hotset_World);
    vec2 centre = clamp(gl_Position.xy / gl_Position.w, -1.3, 1.3), toPixels = 0.5 * Resolution / gl_Position.w;
    mat4x3 rows = transpose(toClip);
    vec3 across = (rows[0] - centre.x * rows[3]) * toPixels.x, up = (rows[1] - centre.y * rows[3]) * toPixels.y;
    vec3 own = hotset_Covariance0, mixed = hotset_Covariance1;
    mat3 covariance = mat3(own.x, mixed.x, mixed.y, mixed.x, own.y, mixed.z, mixed.y, mixed.z, own.z);
    // Training widens each splat by this many square pixels, so that none falls between them.
    const float BLUR = 0.3;
    float a = dot(across, covariance * across) + BLUR, b = dot(across, covariance * up), c = dot(up, covariance * up) + BLUR;

    // Any two axes whose products give that covariance would do. The principal ones make the smallest quad.
    float mean = 0.5 * (a + c), spread = length(vec2(0.5 * (a - c), b));
    vec2 longer = a > c ? vec2(mean + spread - c, b) : vec2(b, mean + spread - a);
    longer = spread > 1e-6 * mean ? normalize(longer) : vec2(1.0, 0.0);
    vec2 lengths = min(sqrt(max(vec2(mean + spread, mean - spread), BLUR)), 2.0 * Resolution.y);
    hotset_Axes = vec4(longer * lengths.x, vec2(-longer.y, longer.x) * lengths.y) / toPixels.xyxy;

    vec3 color = Color.rgb;
#ifdef HOTSET_HARMONICS
    bool isOrthographic = ProjectionMatrix[3].w == 1.0;
    color += harmonics(normalize(inverse(mat3(hotset_World)) * (isOrthographic ? -transpose(mat3(ViewMatrix))[2] : fromEye)));
#endif
    hotset_Color = vec4(max(color, 0.0) * linearToSrgb(BaseColor.rgb), Color.a * BaseColor.a);
}
