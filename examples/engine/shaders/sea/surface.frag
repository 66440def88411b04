#version 450

layout(set = 1, binding = 0) uniform sampler2D foam;

layout(location = 0) in vec3 world;
layout(location = 2) in vec4 tint;
layout(location = 3) in vec2 uv;
layout(location = 4) in float wave;

layout(location = 0) out vec4 color;

void main() { color = mix(tint, texture(foam, uv), wave * wave) + world.y * 0.1; }
