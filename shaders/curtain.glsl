// Covers a segment's curtain with one rectangle on the screen, and describes the segment to stroke.glsl.

uniform float width_px;

// In the view's axes, planes that stand upright on the segment: along it, and across each of its ends.
flat out vec4 sideways;
flat out vec4 past_start;
flat out vec4 past_end;
flat out vec3 length_bow_along_m;

vec4 plane(vec3 normal, vec3 through) {
    return vec4(to_view * normal, -dot(normal, through));
}

vec2 to_pixels(vec3 local) {
    return local.xy * focal_px / local.z;
}

// Moves a corner behind the near plane along an edge to where that edge crosses the plane, if it does.
vec2 clipped(vec3 corner, vec3 neighbour, vec2 otherwise) {
    if (corner.z >= near_m) return to_pixels(corner);
    if (neighbour.z < near_m) return otherwise;
    return mix(corner.xy, neighbour.xy, (near_m - corner.z) / (neighbour.z - corner.z)) * focal_px / near_m;
}

void cover(vec3 a, vec3 b, vec3 c, vec3 d, float bow_m, int corner) {
    float nearest_m = min(min(a.z, b.z), min(c.z, d.z));
    float reach_px = width_px / 2.0 + 0.55 + 1.5 * abs(bow_m) * focal_px / max(nearest_m - abs(bow_m), near_m);
    vec2 side = vec2(corner & 1, corner >> 1);
    vec2 pa = to_pixels(a), pb = to_pixels(b), pc = to_pixels(c), pd = to_pixels(d);
    vec2 furthest_px = max(max(abs(pa), abs(pb)), max(abs(pc), abs(pd)));
    vec2 position;
    if (nearest_m >= near_m && max(furthest_px.x, furthest_px.y) + reach_px < 30000.0) {
        vec2 along = pb + pc - pa - pd, upward = pc + pd - pa - pb;
        vec2 axis = normalize((dot(along, along) > dot(upward, upward) ? along : upward) + vec2(1e-6, 0.0));
        mat2 frame = mat2(axis, -axis.y, axis.x);
        pa *= frame; pb *= frame; pc *= frame; pd *= frame;
        position = frame * mix(min(min(pa, pb), min(pc, pd)) - reach_px, max(max(pa, pb), max(pc, pd)) + reach_px, side);
    } else {
        // Too close or too large to turn a rectangle exactly: take an upright one, within the picture.
        vec3 front = a.z > b.z ? a : b;
        front = c.z > front.z ? c : front;
        front = d.z > front.z ? d : front;
        vec2 inside = to_pixels(front);
        vec4 p = vec4(clipped(a, b, inside), clipped(a, d, inside)), q = vec4(clipped(b, a, inside), clipped(b, c, inside));
        vec4 r = vec4(clipped(c, b, inside), clipped(c, d, inside)), s = vec4(clipped(d, c, inside), clipped(d, a, inside));
        vec4 low = min(min(p, q), min(r, s)), high = max(max(p, q), max(r, s));
        position = mix(min(low.xy, low.zw) - reach_px, max(high.xy, high.zw) + reach_px, bvec2(side));
        position = front.z < near_m ? vec2(0.0) : clamp(position, -size_px / 2.0, size_px / 2.0);
    }
    gl_Position = vec4(2.0 * position / size_px, 0.0, 1.0);
}

// `chord` is given apart from the ends, since their difference is inexact far from the eye.
void hang(
    vec3 start, vec3 chord, vec3 start_up, vec3 end_up, vec2 heights_m, vec2 margins_m, float bow_m, float along_m,
    int corner
) {
    vec3 end = start + chord;
    float length_m = length(chord);
    vec3 onward = length_m > 0.0 ? chord : start_up.yzx * vec3(1.0, -2.0, 3.0);
    vec3 right = normalize(cross(onward, start_up + end_up));
    sideways = plane(right, dot(start, start) < dot(end, end) ? start : end);
    past_start = plane(cross(start_up, right), start);
    past_end = plane(cross(end_up, right), end);
    length_bow_along_m = vec3(length_m, bow_m, along_m);
    cover(
        to_view * corner_of_volume(start, start_up, heights_m.x, -margins_m.x, -1.0),
        to_view * corner_of_volume(end, end_up, heights_m.x, -margins_m.x, -1.0),
        to_view * corner_of_volume(end, end_up, heights_m.y, margins_m.y, 1.0),
        to_view * corner_of_volume(start, start_up, heights_m.y, margins_m.y, 1.0),
        bow_m,
        corner
    );
}
