#version 330 core
// Triangles whose corners are given in pixels.
#include "view.glsl"

in ivec2 corner_px;

void main() {
    gl_Position = vec4(2.0 * vec2(corner_px) / size_px - 1.0, 0.0, 1.0);
}
