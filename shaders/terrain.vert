#version 330 core
#include "view.glsl"

uniform float skirt_m;

in ivec3 steps;
in vec3 post;  // texture coordinates, and 1 on the skirt's lower edge
out vec2 texel;

void main() {
    texel = post.xy;
    gl_Position = to_clip(from_eye(steps) - up_at(vec3(steps)) * skirt_m * post.z);
}
