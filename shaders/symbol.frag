#version 330 core

uniform float scale;

flat in vec4 colour;
flat in float radius_px;
flat in float hollow;
out vec4 fragment;

void main() {
    float inside_px = radius_px - length(gl_PointCoord - 0.5) * (2.0 * radius_px + 1.0);
    // The smallest discs have only a faint rim, or a swarm of them would be black.
    float body = max(clamp(inside_px - 0.5, 0.0, 1.0), min(1.5 - 0.5 * radius_px / min(scale, 1.0), 1.0));
    fragment = vec4(mix(vec3(0.04, 0.05, 0.07), colour.rgb, body), colour.a * clamp(inside_px + 0.5, 0.0, 1.0));
    if (hollow > 0.5) {
        float ring_px = max(1.0, 0.25 * radius_px);
        fragment = vec4(colour.rgb, colour.a * clamp(min(inside_px, ring_px - inside_px) + 0.5, 0.0, 1.0));
    }
}
