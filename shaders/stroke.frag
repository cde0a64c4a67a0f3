#version 330 core
// How much of this pixel a segment covers.
//
// A line of fixed ground width smears on a slope. So the ground point is rebuilt from depth, and its distance
// to the segment is divided by how fast that distance changes from pixel to pixel: a distance in pixels,
// whatever the slope. One more look, at a pixel just across the line, tells a real crossing from one that
// is only extrapolated over a cliff's edge or hidden behind a ridge.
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

const float SKY_M = 1e12;

// In the view's axes.
vec3 ground(vec2 pixel) {
    float nearness = 1.0 - texelFetch(depth, ivec2(clamp(pixel, vec2(0.0), size_px - 1.0)), 0).r;
    return vec3((pixel - size_px / 2.0) / focal_px, 1.0) * (nearness > 0.0 ? near_m / nearness : SKY_M);
}

// The step to the next pixel, on whichever side does not jump off a ridge or the picture.
vec3 step_along(vec3 here, vec2 axis) {
    vec3 forward = ground(gl_FragCoord.xy + axis) - here, backward = here - ground(gl_FragCoord.xy - axis);
    bool first = dot(gl_FragCoord.xy, axis) < 1.0, last = dot(size_px - gl_FragCoord.xy, axis) < 1.0;
    return first || !last && abs(forward.z) < abs(backward.z) ? forward : backward;
}

// Metres along the segment, and to the right of it.
vec2 on_segment(vec3 local) {
    vec4 point = vec4(local * to_view, 1.0);
    float from_start = dot(past_start, point), span = from_start - dot(past_end, point);
    float along = length_bow_along_m.x > 100.0 ? from_start * length_bow_along_m.x / span : from_start;
    float share = clamp(along / max(length_bow_along_m.x, 1.0), 0.0, 1.0);
    return vec2(along, dot(sideways, point) - 4.0 * length_bow_along_m.y * share * (1.0 - share));
}

// Dashes are laid out on the ground, so they stay put as the camera moves, and double as it doubles its range.
float dash(float along_m, float ahead_m, float metres_per_pixel) {
    vec2 dash_m = dash_px * exp2(round(log2(ahead_m / focal_px)));
    float period_m = dash_m.x + dash_m.y;
    float from_middle_m = abs(mod(along_m + dash_m.y / 2.0, period_m) - period_m / 2.0);
    return dash_px.y > 0.0 ? clamp(0.5 + (dash_m.x / 2.0 - from_middle_m) / metres_per_pixel, 0.0, 1.0) : 1.0;
}

void main() {
    vec3 here = ground(gl_FragCoord.xy);
    vec2 place = on_segment(here);
    float reach_px = width_px / 2.0 + 0.5;
    // Even at a grazing angle, a pixel spans no more ground than this.
    if (here.z == SKY_M || abs(place.y) > 200.0 * reach_px * here.z / focal_px) discard;

    vec3 right = step_along(here, vec2(1.0, 0.0)), up = step_along(here, vec2(0.0, 1.0));
    vec2 to_right = on_segment(here + right) - place, to_up = on_segment(here + up) - place;
    vec2 along_gradient = vec2(to_right.x, to_up.x), across_gradient = vec2(to_right.y, to_up.y);
    float steepness = max(length(across_gradient), 1e-9);
    vec2 toward = (place.y > 0.0 ? -across_gradient : across_gradient) / steepness;
    float across_px = abs(place.y) / steepness;
    if (across_px > reach_px + 1.0) discard;

    vec2 hop = round(toward * (across_px + 0.75));
    vec2 landing = gl_FragCoord.xy + hop;
    if (landing == clamp(landing, vec2(0.0), size_px)) {
        vec3 beyond = ground(landing);
        float closed_m = (place.y - on_segment(beyond).y) * (place.y > 0.0 ? 1.0 : -1.0);
        bool unbroken = distance(beyond, here) < 8.0 * length(hop) * max(length(right), length(up));
        if (unbroken && closed_m > 0.0) across_px = abs(place.y) / closed_m * dot(hop, toward);
        else if (across_px > 0.5) discard;
    }

    float foot_m = place.x + dot(along_gradient, toward) * across_px;
    float metres_per_pixel = max(abs(dot(along_gradient, vec2(-toward.y, toward.x))), 1e-9);
    float overshoot_px = max(max(-foot_m, foot_m - length_bow_along_m.x), 0.0) / metres_per_pixel;
    float coverage = clamp(reach_px - length(vec2(across_px, overshoot_px)), 0.0, min(width_px, 1.0));
    coverage *= dash(length_bow_along_m.z + foot_m, here.z, metres_per_pixel);
    fragment = vec4(0.0, 0.0, 0.0, 1.0 - coverage * colour.a);
}
