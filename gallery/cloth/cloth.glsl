#pragma once

const int SIDE = 32;

struct Point {
    vec3 now;
    vec3 before;
};

// Returns the place of a point in the buffer. Beyond the edge, it is the nearest point's.
int indexOf(ivec2 cell) {
    cell = clamp(cell, 0, SIDE - 1);
    return cell.y * SIDE + cell.x;
}
