#version 330 core
#include "view.glsl"

in ivec3 steps;
in float height_m;

void main() {
    float outward = float((gl_VertexID & 1) * 2 - 1);
    gl_Position = to_clip(corner_of_volume(from_eye(steps), up_at(vec3(steps)), height_m, outward));
}
