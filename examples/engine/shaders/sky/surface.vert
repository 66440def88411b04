#version 450

layout(location = 0) out vec4 direction;

void main() {
  direction = vec4(gl_VertexIndex & 1, gl_VertexIndex & 2, 0.5, 0.5) * vec4(4, 2, 1, 2) - vec4(1, 1, 0, 0);
  gl_Position = direction;
}
