#version 450

layout(set = 0, binding = 1) uniform samplerCube sky;

layout(location = 0) in vec4 direction;

layout(location = 0) out vec4 color;

void main() { color = texture(sky, direction.xyz); }
