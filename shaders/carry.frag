#version 330 core
// Lines and discs that were drawn over one picture, carried over to another. Where the two agree, that is exact.

uniform sampler2D drawn;
uniform sampler2D before;
uniform sampler2D after;

out vec4 fragment;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec3 over = texelFetch(drawn, pixel, 0).rgb, under = texelFetch(before, pixel, 0).rgb;
    // The more that a pixel differed from the picture under it, the less of that picture is taken to show through.
    vec3 apart = abs(over - under);
    float clear = max(1.0 - 4.0 * max(apart.r, max(apart.g, apart.b)), 0.0);
    fragment = vec4(over + clear * (texelFetch(after, pixel, 0).rgb - under), 1.0);
}
