// The Vulkan CTS takes a folder for SPIRV-Tools only if it has a file of this name. Nothing compiles it.
