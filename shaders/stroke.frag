#version 330 core
// A slope gives only a guess at the distance where it changes, so the pixels from here to the line are walked.
// That finds where the line really crosses, or that it is hidden behind a ridge.
#include "stroke.glsl"

mat2x3 in_x, in_y;

bool in_picture(vec2 offset) {
    return all(lessThan(abs(gl_FragCoord.xy + offset - size_px / 2.0), size_px / 2.0));
}

// The steps into and out of this pixel along an axis; at the picture's border, whichever there is, twice.
mat2x3 steps_along(vec3 here, vec2 axis) {
    vec3 into = here - ground(-axis), out_of = ground(axis) - here;
    return mat2x3(in_picture(-axis) ? into : out_of, in_picture(axis) ? out_of : into);
}

// The one that does not jump off a ridge.
vec3 gentler(mat2x3 steps) {
    return abs(steps[0].z) < abs(steps[1].z) ? steps[0] : steps[1];
}

// How many steps away the ground meets the plane in plain sight, given the gap here and how a step closes it.
// A slope is carried on past the last pixel that shows it by no more than `guess_m`.
float steps_to(vec4 plane, vec2 step, float gap_m, float closing_m, float most, float guess_m) {
    float taken = 0.0, next_m;
    for (;;) {
        vec3 next = ground((taken + 1.0) * step);
        next_m = next.z == FAR ? -FAR : beyond(plane, next);
        next_m = in_picture((taken + 1.0) * step) ? next_m : gap_m - closing_m;
        if (next_m <= 0.0 || gap_m <= min(0.5 * closing_m, guess_m) || taken + 1.0 >= most) break;
        // A jump onto a nearer ridge says nothing of the slope there.
        closing_m = min(gap_m - next_m, max(2.0 * closing_m, guess_m));
        gap_m = next_m;
        taken++;
    }
    if (next_m > 0.0 || next_m == -FAR) {
        return gap_m <= min((next_m > 0.0 ? 0.5 : 1.0) * closing_m, guess_m) ? taken + gap_m / max(closing_m, 1e-9) : FAR;
    }
    // A long step is ground seen at a grazing angle if it matches those on both sides, and else a jump between ridges.
    float last_m = gap_m - next_m, after_m = next_m - beyond(plane, ground((taken + 2.0) * step));
    bool even = max(abs(last_m - closing_m), abs(last_m - after_m)) < 0.3 * last_m;
    if (even || last_m < min(1.5 * closing_m, 2.0 * guess_m)) return taken + gap_m / last_m;
    if (gap_m <= min(closing_m, guess_m)) return taken + gap_m / max(closing_m, 1e-9);
    // The slope on this side does not reach the line. If the far one does not either, a ridge hides it.
    return -next_m <= min(after_m, guess_m) ? taken + 1.0 + next_m / max(after_m, 1e-9) : FAR;
}

mat2x3 slope_at(vec3 here) {
    in_x = steps_along(here, vec2(1.0, 0.0));
    in_y = steps_along(here, vec2(0.0, 1.0));
    return mat2x3(gentler(in_x), gentler(in_y));
}

float pixels_to(vec4 plane, vec3 here, float gap_m, vec2 closing_m, float reach_px) {
    float steepness = max(length(closing_m), 1e-9);
    vec2 toward = closing_m / steepness;
    // A step cannot vouch for itself, so the walk starts from the one that leads here.
    vec2 leading_m = -plane.xyz * mat2x3(toward.x > 0.0 ? in_x[0] : in_x[1], toward.y > 0.0 ? in_y[0] : in_y[1]);
    leading_m = min(leading_m * sign(toward), abs(closing_m));
    vec2 axis = abs(toward.x) > abs(toward.y) ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
    float across_px = FAR;
    for (int tries = 0; tries < 2; tries++) {
        float squarely = max(dot(axis, abs(toward)), 0.3);
        float guess_m = 8.0 * here.z / focal_px;
        float steps = steps_to(plane, axis * sign(toward), gap_m, dot(axis, leading_m), reach_px / squarely, guess_m);
        float slant = steps * dot(axis.yx, closing_m) / max(gap_m, 1e-9);
        across_px = steps < reach_px / squarely + 1.0 ? steps / sqrt(1.0 + slant * slant) : FAR;
        // Where a ridge cuts the line at a slant, only the other axis stays on this side of it.
        axis = axis.yx;
        if (across_px < 2.0 * reach_px || gap_m > steepness * reach_px || dot(axis, abs(toward)) < 0.3) break;
    }
    return across_px;
}
