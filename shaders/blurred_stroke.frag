#version 330 core
// For a blurred frame, the slope is taken on trust. A line may then fray where it meets a silhouette.
#include "stroke.glsl"

mat2x3 slope_at(vec3 here) {
    return mat2x3(dFdx(here), dFdy(here));
}

float pixels_to(vec4 plane, vec3 here, float gap_m, vec2 closing_m, float reach_px) {
    // A step off a ridge would seem to reach any line.
    return gap_m / clamp(length(closing_m), 1e-9, 8.0 * here.z / focal_px);
}
