#version 330 core
// How much of this pixel a segment covers.
//
// A line of fixed ground width smears on a slope. So the ground point is rebuilt from depth, and its distance
// to the segment is divided by how fast that distance changes from pixel to pixel: a distance in pixels,
// whatever the slope. That is only a guess where the slope changes, so the pixels from here to the line are
// then walked, which finds where it really crosses, or that it is hidden behind a ridge.
#include "view.glsl"

uniform sampler2D depth;
uniform float width_px;
uniform vec2 dash_px;
uniform vec4 colour;

flat in vec4 sideways;
flat in vec4 past_start;
flat in vec4 past_end;
flat in vec3 length_bow_along_m;
out vec4 fragment;

const float FAR = 1e12;

// In the view's axes, at an offset in pixels from this one.
vec3 ground(vec2 offset) {
    vec2 pixel = gl_FragCoord.xy + offset;
    float nearness = 1.0 - texelFetch(depth, ivec2(clamp(pixel, vec2(0.0), size_px - 1.0)), 0).r;
    return vec3((pixel - size_px / 2.0) / focal_px, 1.0) * (nearness > 0.0 ? near_m / nearness : FAR);
}

bool in_picture(vec2 offset) {
    return all(lessThan(abs(gl_FragCoord.xy + offset - size_px / 2.0), size_px / 2.0));
}

float beyond(vec4 plane, vec3 point) {
    return dot(plane.xyz, point) + plane.w;
}

// The step to the next pixel, on whichever side does not jump off a ridge or the picture.
vec3 step_along(vec3 here, vec2 axis) {
    vec3 forward = ground(axis) - here, backward = here - ground(-axis);
    return !in_picture(-axis) || in_picture(axis) && abs(forward.z) < abs(backward.z) ? forward : backward;
}

// How many steps away the ground meets the plane in plain sight, given the gap here and how a step closes it.
float steps_to(vec4 plane, vec2 step, float gap_m, float closing_m, float most) {
    for (float taken = 0.0; taken < most; taken++) {
        float ahead = gap_m / max(closing_m, 1e-9);
        if (!in_picture((taken + 1.0) * step)) return taken + ahead;
        vec3 next = ground((taken + 1.0) * step);
        float next_m = next.z == FAR ? -FAR : beyond(plane, next);
        if (next_m <= 0.0 && gap_m - next_m < 1.5 * closing_m) return taken + gap_m / (gap_m - next_m);
        if (ahead <= (next_m <= 0.0 ? 1.0 : 0.5)) return taken + ahead;
        if (next_m <= 0.0) {
            // The slope on this side does not reach the line. If the far one does not either, a ridge hides it.
            vec3 after = ground((taken + 2.0) * step);
            float back = -next_m / max(next_m - beyond(plane, after), 1e-9);
            return back <= 1.0 && next.z < FAR ? taken + 1.0 - back : FAR;
        }
        closing_m = gap_m - next_m;
        gap_m = next_m;
    }
    return FAR;
}

// Dashes are laid out on the ground, so they stay put as the camera moves, and double as it doubles its range.
float dash(float along_m, float ahead_m, float metres_per_pixel) {
    vec2 dash_m = dash_px * exp2(round(log2(ahead_m / focal_px)));
    float period_m = dash_m.x + dash_m.y;
    float from_middle_m = abs(mod(along_m + dash_m.y / 2.0, period_m) - period_m / 2.0);
    return dash_px.y > 0.0 ? clamp(0.5 + (dash_m.x / 2.0 - from_middle_m) / metres_per_pixel, 0.0, 1.0) : 1.0;
}

void main() {
    vec3 here = ground(vec2(0.0));
    float length_m = length_bow_along_m.x, bow_m = length_bow_along_m.y, reach_px = width_px / 2.0 + 0.5;
    float from_start_m = beyond(past_start, here);
    float stretch = length_m > 100.0 ? length_m / (from_start_m - beyond(past_end, here)) : 1.0;
    float along_m = from_start_m * stretch;

    // The upright plane that touches the bowed segment abreast of here, facing here.
    float share = clamp(along_m / max(length_m, 1.0), 0.0, 1.0);
    vec4 plane = sideways - vec4(past_start.xyz, -dot(past_start.xyz, here)) * 4.0 * bow_m * (1.0 - 2.0 * share) / max(length_m, 1.0);
    plane.w -= 4.0 * bow_m * share * (1.0 - share);
    plane *= beyond(plane, here) < 0.0 ? -1.0 : 1.0;
    float gap_m = beyond(plane, here);
    // Even at a grazing angle, a pixel spans no more ground than this.
    if (here.z == FAR || gap_m > 200.0 * reach_px * here.z / focal_px) discard;

    mat2x3 slope = mat2x3(step_along(here, vec2(1.0, 0.0)), step_along(here, vec2(0.0, 1.0)));
    vec2 along_gradient = past_start.xyz * slope * stretch, closing_m = -plane.xyz * slope;
    float steepness = max(length(closing_m), 1e-9);
    vec2 toward = closing_m / steepness;
    if (gap_m > steepness * (2.0 * reach_px + 2.0)) discard;

    vec2 step = abs(toward.x) > abs(toward.y) ? vec2(sign(toward.x), 0.0) : vec2(0.0, sign(toward.y));
    float squarely = max(dot(step, toward), 0.7);
    float across_px = squarely * steps_to(plane, step, gap_m, dot(step, closing_m), reach_px / squarely);

    float foot_m = along_m + dot(along_gradient, toward) * gap_m / steepness;
    float metres_per_pixel = max(abs(dot(along_gradient, vec2(-toward.y, toward.x))), 1e-9);
    float overshoot_px = max(max(-foot_m, foot_m - length_m), 0.0) / metres_per_pixel;
    float coverage = clamp(reach_px - length(vec2(across_px, overshoot_px)), 0.0, min(width_px, 1.0));
    coverage *= dash(length_bow_along_m.z + foot_m, here.z, metres_per_pixel);
    fragment = vec4(0.0, 0.0, 0.0, 1.0 - coverage * colour.a);
}
