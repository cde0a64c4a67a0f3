#version 330 core
// One triangle over the whole picture. It hands bands.frag its settings, which llvmpipe reads faster than uniforms.

uniform vec3 water_tone;
uniform ivec3 edge_ink_lining_px;
uniform ivec2 picture_px;

flat out vec3 water;
flat out int edge_px;
flat out int ink_px;
flat out ivec2 last_px;
flat out float lining_px;

void main() {
    water = water_tone;
    edge_px = edge_ink_lining_px.x;
    ink_px = edge_ink_lining_px.y;
    lining_px = float(edge_ink_lining_px.z);
    last_px = picture_px - 1;
    gl_Position = vec4((gl_VertexID & 1) * 4 - 1, (gl_VertexID >> 1) * 4 - 1, 0.0, 1.0);
}
