#version 330 core
// One point for every version of every event. Which of them show at a moment is decided here.
#include "view.glsl"

uniform int known;  // how many changes have happened by now
uniform vec2 now;   // a time is the sum of its two parts, since one float32 is minutes off
uniform float oldest_s;
uniform float scale;
uniform vec3 age_limits_s;
uniform vec3 age_colours[4];

in ivec3 steps;
in int superseded_by;
in vec2 origin_time;
in float diameter_px;
flat out vec4 colour_radius;

void main() {
    vec3 position = from_eye(steps);
    vec2 elapsed = now - origin_time;
    int age = int(dot(step(age_limits_s, vec3(elapsed.x + elapsed.y)), vec3(1.0)));
    colour_radius = vec4(age_colours[age], scale * diameter_px / 2.0);
    gl_PointSize = scale * diameter_px + 1.0;
    // The allowance keeps a summit's epicentre in sight from the valley under it.
    bool over_horizon = dot(position, up_at(vec3(steps))) > 9000.0;
    bool shown = superseded_by >= known && diameter_px > 0.0 && elapsed.x + elapsed.y <= oldest_s && !over_horizon;
    gl_Position = shown ? to_clip(position) : vec4(2.0, 2.0, 2.0, 1.0);
}
