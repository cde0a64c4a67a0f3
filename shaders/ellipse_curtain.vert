#version 330 core
#include "view.glsl"
#include "ellipse.glsl"
#include "curtain.glsl"

uniform int spokes;  // of the template; as many segments again follow, for a ring's inner edge

void main() {
    Ellipse ellipse = this_ellipse();
    int segment = gl_VertexID >> 2;
    vec2 semi_axes_m = segment < spokes ? ellipse.outer_m : ellipse.inner_m;
    int spoke = segment % spokes * (SPOKES / spokes);
    float angle = spoke_angle(ellipse, spoke), end_angle = spoke_angle(ellipse, spoke + SPOKES / spokes);
    vec3 start = ellipse_offset(ellipse, semi_axes_m, angle);
    vec3 end = ellipse_offset(ellipse, semi_axes_m, end_angle);
    vec3 middle = ellipse_offset(ellipse, semi_axes_m, (angle + end_angle) / 2.0);
    vec3 right = cross(end - start, ellipse_up(ellipse, middle));
    float bow_m = dot(middle - (start + end) / 2.0, right) / max(length(right), 1e-9);
    float radius_m = (semi_axes_m.x + semi_axes_m.y) / 2.0;
    float along_m = angle * EQUATORIAL_RADIUS_M * fine_sine(radius_m / EQUATORIAL_RADIUS_M);
    hang(
        from_eye(ellipse.centre_steps) + start, end - start, ellipse_up(ellipse, start), ellipse_up(ellipse, end),
        ellipse.heights_m, ellipse.margin_m + vec2(0.0, sag_m(distance(start, end))), bow_m, along_m, gl_VertexID & 3
    );
    if (radius_m == 0.0) gl_Position = vec4(0.0, 0.0, 0.0, 1.0);
}
