#version 330 core
// Neither the names nor the order of the writes follow the order of declaration.
out vec4 Middle;
out vec4 Zenith;
out vec4 Base;

void main() {
    Base = vec4(0.6);
    Middle = vec4(0.2);
    Zenith = vec4(0.4);
}
