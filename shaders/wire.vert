#version 330 core
#include "view.glsl"

in vec3 position;

void main() {
    gl_Position = to_clip(position);
}
