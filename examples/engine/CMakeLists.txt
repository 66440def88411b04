cmake_minimum_required(VERSION 3.21)
project(Engine C)

find_package(Spry REQUIRED)
find_package(Vulkan REQUIRED)
find_program(GLSLANG NAMES glslang glslangValidator REQUIRED)

# NAME.vert and the files beside it that are also called NAME are one pipeline.
file(GLOB_RECURSE vertex_shaders CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/shaders shaders/*.vert)
foreach(vertex_shader IN LISTS vertex_shaders)
  cmake_path(REMOVE_EXTENSION vertex_shader LAST_ONLY OUTPUT_VARIABLE pipeline)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/shaders shaders/${pipeline}.*)
  set(modules)
  foreach(source IN LISTS sources)
    set(module ${PROJECT_BINARY_DIR}/compiled/${source}.spv)
    cmake_path(GET module PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(
      OUTPUT ${module}
      COMMAND ${GLSLANG} --quiet -V -g ${PROJECT_SOURCE_DIR}/shaders/${source} -o ${module}
      DEPENDS shaders/${source}
      VERBATIM)
    list(APPEND modules ${module})
  endforeach()
  string(MAKE_C_IDENTIFIER ${pipeline} target)
  spry_add_pipeline(
    ${target}
    MODULES ${modules}
    BASE_DIRECTORY ${PROJECT_BINARY_DIR}/compiled
    OUTPUT_DIRECTORY shaders
    TARGET_ENV vulkan1.3
    FLAGS --strip-debug-except=interface
    REFLECT)
endforeach()

add_executable(draw draw.c gpu.c)
target_link_libraries(draw PRIVATE Spry::static Vulkan::Vulkan)
