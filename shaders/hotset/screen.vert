#version 330 core
// One triangle that covers the picture, for post passes and full-screen shaders.

out vec2 UV;
out vec2 TexCoords;
out vec2 v_texcoord;
// As GLSL Sandbox has it: 0 in the middle, and 1 from bottom to top.
out vec2 surfacePosition;
uniform vec2 hotset_SurfaceSize;

// With these, a fragment shader that was written for a mesh opens too, as if on a flat square.
out vec3 WorldPos;
out vec3 WorldNormal;
out vec4 WorldTangent;
out vec4 VertexColor;

// The names that glslViewer gives them.
out vec4 v_position;
out vec3 v_normal;
out vec4 v_color;

// On a face of a cube, this and `WorldPos` are the direction.
out vec3 hotset_Direction;
uniform mat3 hotset_Facing;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
    gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0);
    UV = corner;
    TexCoords = corner;
    v_texcoord = corner;
    surfacePosition = (corner - 0.5) * hotset_SurfaceSize;
    WorldPos = hotset_Facing * vec3(gl_Position.xy, 1.0);
    hotset_Direction = WorldPos;
    WorldNormal = vec3(0.0, 0.0, 1.0);
    WorldTangent = vec4(1.0, 0.0, 0.0, 1.0);
    VertexColor = vec4(1.0);
    v_position = gl_Position;
    v_normal = WorldNormal;
    v_color = VertexColor;
}
