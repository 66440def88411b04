// What the menus offer.

export const recipes = {
  "-O": "Speed (-O)",
  "-Os": "Size (-Os)",
  "-Os --strip-debug": "Size, without names",
  "-Ofast": "Fast math (-Ofast)",
  legalize: "Legalize HLSL",
};

const versions = (prefix: string, label: string, numbers: string): [string, string][] =>
  numbers.split(" ").map((number) => [prefix + number, `${label} ${number}`]);

export const environments: Record<string, string> = Object.fromEntries([
  ["", "Any"],
  ...versions("vulkan", "Vulkan", "1.0 1.1 1.2 1.3 1.4"),
  ...versions("spv", "SPIR-V", "1.0 1.1 1.2 1.3 1.4 1.5 1.6"),
  ...versions("opencl", "OpenCL", "1.2 2.0 2.1 2.2"),
  ...versions("opengl", "OpenGL", "4.5"),
]);
