# Hidden visibility keeps Spry's inner names out of a shared library, but not out of a static one, where a name such as
# arena_clear would clash with the client's. With ELF the objects are merged into one, in which only spry_* stays global.
# Elsewhere the compiler is given a header that puts spry_inner_ before each such name.
#
# This sets sealed_objects to the objects to link, and adds the target spry_sealed that makes them. Code that calls
# inner functions links spry_inner_names.
add_library(spry_inner_names INTERFACE)
target_link_libraries(spry_objects PUBLIC spry_inner_names)
get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
set(can_seal OFF)
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" AND CMAKE_OBJCOPY AND NOT is_multi_config)
  set(can_seal ON)
endif()
cmake_dependent_option(SPRY_SEAL "Hide inner symbols with objcopy, rather than by a prefix" ON can_seal OFF)

function(spry_prefix_inner_names)
  find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
  set(header ${PROJECT_BINARY_DIR}/inner_names.h)
  add_custom_command(
    OUTPUT ${header}.stamp
    BYPRODUCTS ${header}
    COMMAND ${Python3_EXECUTABLE} ${amalgamate} prefix ${header}
    COMMAND ${CMAKE_COMMAND} -E touch ${header}.stamp
    DEPENDS ${amalgamate_inputs}
    COMMENT "Listing the inner symbols"
    VERBATIM)
  add_custom_target(spry_sealed DEPENDS ${header}.stamp)
  add_dependencies(spry_inner_names spry_sealed)
  if(MSVC)
    target_compile_options(spry_inner_names INTERFACE /FI${header})
  else()
    target_compile_options(spry_inner_names INTERFACE "SHELL:-include \"${header}\"")
  endif()
  foreach(source ${library_sources})
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
    string(MAKE_C_IDENTIFIER SPRY_IN_${name} name)
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS ${name})
  endforeach()
  set(objects $<TARGET_OBJECTS:spry_objects>)
  if(XCODE) # it builds nothing for a target that has objects alone
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.c CONTENT "typedef int spry_nothing;\n")
    list(APPEND objects ${PROJECT_BINARY_DIR}/empty.c)
  endif()
  set(sealed_objects ${objects} PARENT_SCOPE)
endfunction()

function(spry_localize_inner_names)
  # objcopy cannot rewrite the objects of link-time optimization. Sections let --gc-sections drop unused tools.
  target_compile_options(spry_objects PRIVATE -fno-lto -ffunction-sections -fdata-sections)
  separate_arguments(machine_flags NATIVE_COMMAND "${CMAKE_C_FLAGS} ${CMAKE_EXE_LINKER_FLAGS}")
  list(FILTER machine_flags INCLUDE REGEX "^(-m(32|64|x32)$|--target=|-fuse-ld=)")
  if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILE_OPTIONS_TARGET)
    list(APPEND machine_flags ${CMAKE_C_COMPILE_OPTIONS_TARGET}${CMAKE_C_COMPILER_TARGET})
  endif()
  separate_arguments(compiler_arguments NATIVE_COMMAND "${CMAKE_C_COMPILER_ARG1}")
  set(sealed ${PROJECT_BINARY_DIR}/spry${CMAKE_C_OUTPUT_EXTENSION})
  # Names with two underscores are the compiler's. It expects to share them between objects.
  add_custom_command(
    OUTPUT ${sealed}
    COMMAND ${CMAKE_C_COMPILER} ${compiler_arguments} ${machine_flags} -r -nostdlib $<TARGET_OBJECTS:spry_objects>
            -o ${sealed}
    COMMAND ${CMAKE_OBJCOPY} --wildcard -G spry_* -G __* ${sealed}
    DEPENDS spry_objects $<TARGET_OBJECTS:spry_objects>
    COMMENT "Sealing the library"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(spry_sealed DEPENDS ${sealed})
  set(sealed_objects ${sealed} PARENT_SCOPE)
endfunction()

if(SPRY_SEAL)
  spry_localize_inner_names()
else()
  spry_prefix_inner_names()
endif()
