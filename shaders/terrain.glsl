// Colours a tile, and records for bands.frag how the ground is lit and where it is land.

uniform sampler2D picture;  // hillshade, distance inland, height or depth, and texels to a sample of the data
const vec3 water = $water, lowland = $lowland, highland = $highland, shadow = $shadow, highlight = $highlight;

in vec2 texel;
layout(location = 0) out vec4 fragment;
layout(location = 1) out vec4 ground;

const float TEXELS = 129.0;

void paint_relief() {
    vec4 tile = texture(picture, texel);
    float lit = (tile.r * 255.0 - 128.0) / 127.0;
    // A shadow that is magnified far beyond its data looks like a stain, so it is made fainter.
    vec2 across = fwidth(texel);
    float samples_a_pixel = max(across.x, across.y) * TEXELS / (tile.a * 25.5);
    lit *= clamp(0.45 + 3.5 * samples_a_pixel, 0.55, 1.0);
    // The coast is one pixel wide however far the tile is magnified.
    float inland = tile.g - 0.5, land = clamp(0.5 + inland / max(fwidth(inland), 1e-4), 0.0, 1.0);
    vec3 light = 1.0 + min(lit, 0.0) * shadow + max(lit, 0.0) * highlight;
    fragment = vec4(mix(water * mix(vec3(1.0), 0.6 * light, tile.b), mix(lowland, highland, tile.b) * light, land), 1.0);
    ground = vec4((128.0 + 127.0 * lit) / 255.0, land, 0.0, 1.0);
}
