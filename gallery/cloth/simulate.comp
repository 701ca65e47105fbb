#version 430 core
#include "cloth.glsl"

// One work group holds the whole cloth, so `barrier` keeps all points in step.
layout(local_size_x = 32, local_size_y = 32) in;

layout(std430) buffer Cloth { Point points[]; };
shared vec3 positions[SIDE * SIDE];

uniform float Time, DeltaTime;
uniform vec3 Ball;
uniform float Wind = 3.0; // range 0 10

const float SPACING = 2.2 / float(SIDE - 1);
const float BALL_RADIUS = 0.53;
const int STEPS = 24;

// Returns the move that would bring a point halfway to the right distance from each of its eight neighbours.
// The eight that are two cells away keep the cloth from creasing.
vec3 pullOfThreads(ivec2 cell, vec3 position) {
    vec3 pull = vec3(0.0);
    for (int neighbour = 0; neighbour < 18; neighbour++) {
        ivec2 offset = ivec2(neighbour % 3 - 1, neighbour / 3 % 3 - 1) * (1 + neighbour / 9);
        if (offset != ivec2(0) && clamp(cell + offset, 0, SIDE - 1) == cell + offset) {
            vec3 thread = positions[indexOf(cell + offset)] - position;
            pull += 0.5 * (thread - normalize(thread) * SPACING * length(vec2(offset)));
        }
    }
    return pull;
}

void main() {
    ivec2 cell = ivec2(gl_LocalInvocationID.xy);
    Point point = points[indexOf(cell)];
    // A buffer starts as zeros. The cloth then hangs from the rail, held out at a slant and gathered into folds.
    if (point.now == vec3(0.0)) {
        vec2 along = vec2(cell) * SPACING;
        point.now = vec3(0.9 * (along.x - 1.1), 2.47 - 0.9 * along.y, 0.42 * along.y + 0.05 * sin(12.0 * along.x));
        point.before = point.now;
    }

    float seconds = min(DeltaTime, 1.0 / 30.0) / float(STEPS);
    vec3 force = vec3(0.0, -9.81, Wind * sin(1.3 * Time + 2.0 * point.now.x));
    for (int index = 0; index < STEPS; index++) {
        // Verlet integration: a point keeps the move of its last step, less a little for the air's drag.
        vec3 next = point.now + 0.998 * (point.now - point.before) + force * seconds * seconds;
        positions[indexOf(cell)] = next;
        barrier();
        next += 0.2 * pullOfThreads(cell, next);
        next = Ball + normalize(next - Ball) * max(distance(next, Ball), BALL_RADIUS);
        bool isPinned = cell.y == 0;
        point = Point(isPinned ? point.now : next, point.now);
        barrier();
    }
    points[indexOf(cell)] = point;
}
