#version 330 core
// Blends with the picture as it was before any of this cache's masks.

uniform vec4 colour;
uniform sampler2D underlay;

out vec4 fragment;

void main() {
    fragment = vec4(mix(texelFetch(underlay, ivec2(gl_FragCoord.xy), 0).rgb, colour.rgb, colour.a), 1.0);
}
