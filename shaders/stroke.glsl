// How much of this pixel a segment covers.
//
// A line of fixed ground width smears on a slope. So the ground point is rebuilt from depth, and its distance
// to the segment is divided by how fast that distance changes from pixel to pixel: a distance in pixels,
// whatever the slope. The shader that includes this says how the slope and that distance are found.
#include "view.glsl"

uniform sampler2D depth;
uniform float width_px;
uniform vec2 dash_px;
uniform vec4 colour;
uniform vec4 casing;
uniform float casing_px;
uniform float uncased;  // the grey that leaves the picture as it is: white under a dark casing, black under a light one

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

float beyond(vec4 plane, vec3 point) {
    return dot(plane.xyz, point) + plane.w;
}

// Dashes are laid out on the ground, so they stay put as the camera moves, and double as it doubles its range.
// Returns how far inside a dash this is, in pixels.
float dash(float along_m, float ahead_m, float metres_per_pixel) {
    vec2 dash_m = dash_px * exp2(round(log2(ahead_m / focal_px)));
    float period_m = dash_m.x + dash_m.y;
    float from_middle_m = abs(mod(along_m + dash_m.y / 2.0, period_m) - period_m / 2.0);
    return dash_px.y > 0.0 ? 0.5 + (dash_m.x / 2.0 - from_middle_m) / metres_per_pixel : 1.0;
}

mat2x3 slope_at(vec3 here);
float pixels_to(vec4 plane, vec3 here, float gap_m, vec2 closing_m, float reach_px);

void main() {
    vec3 here = ground(vec2(0.0));
    mat2x3 slope = slope_at(here);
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

    vec2 along_gradient = past_start.xyz * slope * stretch, closing_m = -plane.xyz * slope;
    float steepness = max(length(closing_m), 1e-9);
    vec2 toward = closing_m / steepness;
    float foot_m = along_m + dot(along_gradient, toward) * gap_m / steepness;
    float metres_per_pixel = max(abs(dot(along_gradient, vec2(-toward.y, toward.x))), 1e-9);
    float overshoot_px = max(max(-foot_m, foot_m - length_m), 0.0) / metres_per_pixel;
    if (gap_m > steepness * max(3.0 * reach_px - 1.5, 1.5) || overshoot_px > reach_px) discard;

    float across_px = pixels_to(plane, here, gap_m, closing_m, reach_px);
    float inside_px = reach_px - length(vec2(across_px, overshoot_px));
    float coverage = clamp(inside_px - casing_px, 0.0, min(width_px - 2.0 * casing_px, 1.0));
    float dashed_px = dash(length_bow_along_m.z + foot_m, here.z, metres_per_pixel);
    float cased = casing.a * clamp(min(inside_px, dashed_px + casing_px), 0.0, 1.0);
    coverage *= clamp(dashed_px, 0.0, 1.0);
    fragment = vec4(mix(vec3(uncased), casing.rgb, cased), 1.0 - coverage * colour.a);
}
