#version 330 core
// Paints shaded fills as one surface, from the number of the topmost fill at each pixel.
// Colours come out multiplied by their opacity.

uniform sampler2D numbers;   // the fill's number, or zero for none; and its edge: none, solid or dashed
uniform sampler2D colours;   // by number
uniform sampler2D ground;    // the hillshade, and the share of land
uniform sampler2D terrain;
uniform sampler2D underlay;  // the terrain with the layers on it

flat in vec3 water;
flat in int edge_px;         // how far an edge reaches to each side
flat in int ink_px;          // a mark on the underlay that is wider than this is an area, and does not show
flat in ivec2 last_px;       // of the picture
flat in float lining_px;     // from one line on the water to the next
out vec4 fragment;

const float SHADOW = 0.54, HIGHLIGHT = 0.26, MOST_WHITE = 0.6;

ivec2 near(ivec2 offset) {
    return clamp(ivec2(gl_FragCoord.xy) + offset, ivec2(0), last_px);
}

vec2 band_at(ivec2 offset) {
    return texelFetch(numbers, near(offset), 0).rg;
}

vec4 colour_of(float number) {
    return texelFetch(colours, ivec2(number * 255.0 + 0.5, 0), 0);
}

float difference(vec3 one, vec3 other) {
    vec3 apart = abs(one - other);
    return max(apart.r, max(apart.g, apart.b));
}

float ink_at(ivec2 offset) {
    return difference(texelFetch(underlay, near(offset), 0).rgb, texelFetch(terrain, near(offset), 0).rgb);
}

vec4 surface(vec4 colour, float lit, float land, float ink) {
    // A lit slope gains the same share of lightness in any colour that has room for it, so red does not turn pink.
    float lightness = dot(colour.rgb, vec3(0.299, 0.587, 0.114));
    float white = min(HIGHLIGHT * lightness / max(1.0 - lightness, 0.01), MOST_WHITE);
    vec3 on_land = lit < 0.0 ? colour.rgb * (1.0 + SHADOW * lit) : mix(colour.rgb, vec3(1.0), white * lit);
    on_land *= 1.0 - ink;
    // Water is ruled with lines of a strong fill, as a wash of it over blue would be another colour.
    float ruled = fract(gl_FragCoord.y / lining_px) < 0.3 ? 0.95 : 0.16;
    float on_water = mix(water.g < 0.5 ? 0.45 : 1.0, ruled, smoothstep(0.5, 0.7, colour.a));
    return colour.a * mix(on_water * vec4(colour.rgb, 1.0), vec4(on_land, 1.0), land);
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec2 here = texelFetch(numbers, pixel, 0).rg;
    if (here.r == 0.0) discard;
    vec2 relief = texelFetch(ground, pixel, 0).rg;
    vec3 under = texelFetch(underlay, pixel, 0).rgb;
    float lit = (relief.r * 255.0 - 128.0) / 127.0;
    float land = difference(under, water) < 0.01 ? 0.0 : relief.g;

    // Roads, rivers and borders print through as darker lines, whatever their own colours.
    float ink = difference(under, texelFetch(terrain, pixel, 0).rgb);
    if (ink > 0.0) {
        ink = clamp(2.5 * (ink - 2.0 * min(ink_at(ivec2(ink_px, 0)), ink_at(ivec2(0, ink_px)))), 0.0, 0.5);
    }
    fragment = surface(colour_of(here.r), lit, land, ink);

    ivec2 right = ivec2(edge_px, 0), up = right.yx;
    vec2 a = band_at(right + up), b = band_at(up - right), c = band_at(-right - up), d = band_at(right - up);
    vec4 corners = vec4(a.r, b.r, c.r, d.r);
    if (corners != here.rrrr) {
        // An edge belongs to the upper fill. Its share of the pixels round this one says how near the edge is.
        vec4 sides = vec4(band_at(right).r, band_at(up).r, band_at(-right).r, band_at(-up).r);
        vec2 upper = here;
        upper = a.r > upper.r ? a : upper;
        upper = b.r > upper.r ? b : upper;
        upper = c.r > upper.r ? c : upper;
        upper = d.r > upper.r ? d : upper;
        corners = step(upper.r, corners);
        float share = (dot(corners + 2.0 * step(upper.r, sides), vec4(1.0)) + 4.0 * step(upper.r, here.r)) / 16.0;
        float line = clamp(1.7 - 4.0 * abs(share - 0.55), 0.0, 1.0) * step(0.25, upper.g);
        if (upper.g > 0.75) {
            bool upright = abs(dot(corners, vec4(1, -1, -1, 1))) > abs(dot(corners, vec4(1, 1, -1, -1)));
            line *= step(fract((upright ? gl_FragCoord.y : gl_FragCoord.x) / (3.0 * lining_px)), 0.58);
        }
        vec4 colour = colour_of(upper.r);
        // The line is darker than its colour, except round a faint fill on dark ground.
        float on_dark = step(water.g, 0.5) * (1.0 - land * smoothstep(0.5, 1.0, colour.a));
        fragment = mix(fragment, vec4(colour.rgb * mix(0.55, 1.0, on_dark), 1.0), line * mix(0.4, 0.9, colour.a));
    }
}
