/* a */ #version 120
#extension GL_A : enable
#pragma once
#if defined(A) || !defined B
#include "a"
#elif X > 1
#include <hotset/color.glsl>
#else
#endif
#define A \
 1
uniform float a; // range 0 1
varying vec2 b;
void mainImage() { probe(texture2D(u_buffer0, iTime)); gl_FragData[0] = b; }
0:3(4): error: `a' b
ERROR: 0:9: c
