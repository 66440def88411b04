#version 450

layout(set = 0, binding = 0) uniform Camera { mat4 view; vec4 eye; } camera;
layout(push_constant) uniform Time { float seconds; } time;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;

layout(location = 0) out vec3 world;
layout(location = 1) out vec3 to_eye; // this sea's fragment shader does not read it
layout(location = 2) out vec4 tint;
layout(location = 3) out vec2 uv;
layout(location = 4) out float wave;

void main() {
  wave = sin(position.x * 9.0 + time.seconds);
  world = position + normal * wave * 0.1;
  to_eye = normalize(camera.eye.xyz - world);
  tint = vec4(0.1, 0.4, 0.8, 1.0);
  uv = world.xy;
  gl_Position = camera.view * vec4(world, 1.0);
}
