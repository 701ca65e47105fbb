struct Ray { vec3 origin; float weights[2]; };
float total;

void add(out float result) {
    result += 0.2;
    total += result;
}

void mainImage(out vec4 color, in vec2 pixel) {
    for (float i; i < 4.0; i++) color.r += 0.05;

    float result = 1.0;
    add(result);
    add(result);
    color.g += total;

    Ray ray;
    mat2 turn;
    float large[200];
    color.b += 0.6 + ray.origin.z + ray.weights[1] + turn[1][1] + large[int(pixel.x)];
}
