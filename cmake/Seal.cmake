# Hidden visibility keeps Spry's inner names out of a shared library, but not out of a static one, where a name such as
# arena_clear would clash with the client's. So the objects are merged into one, in which only spry_* stays global.
#
# spry_seal(LIBRARY OUT) sets OUT to the objects to link, and adds the target LIBRARY_sealed that makes them.
function(spry_seal library out)
  if(APPLE OR MSVC OR EMSCRIPTEN OR CMAKE_CONFIGURATION_TYPES OR NOT CMAKE_OBJCOPY)
    add_custom_target(${library}_sealed)
    set(${out} $<TARGET_OBJECTS:${library}> PARENT_SCOPE)
    return()
  endif()
  # objcopy cannot rewrite the objects of link-time optimization. Sections let --gc-sections drop unused tools.
  target_compile_options(${library} PRIVATE -fno-lto)
  if(NOT WIN32)
    target_compile_options(${library} PRIVATE -ffunction-sections -fdata-sections)
  endif()
  separate_arguments(machine_flags NATIVE_COMMAND "${CMAKE_C_FLAGS}")
  list(FILTER machine_flags INCLUDE REGEX "^(-m(32|64|x32)$|--target=|-fuse-ld=)")
  if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILE_OPTIONS_TARGET)
    list(APPEND machine_flags ${CMAKE_C_COMPILE_OPTIONS_TARGET}${CMAKE_C_COMPILER_TARGET})
  endif()
  separate_arguments(compiler_arguments NATIVE_COMMAND "${CMAKE_C_COMPILER_ARG1}")
  set(sealed ${PROJECT_BINARY_DIR}/spry${CMAKE_C_OUTPUT_EXTENSION})
  # Names with two underscores, and .refptr on Windows, are the compiler's. It expects to share them between objects.
  add_custom_command(
    OUTPUT ${sealed}
    COMMAND ${CMAKE_C_COMPILER} ${compiler_arguments} ${machine_flags} -r -nostdlib $<TARGET_OBJECTS:${library}>
            -o ${sealed}
    COMMAND ${CMAKE_OBJCOPY} --wildcard -G spry_* -G _spry_* -G __* -G .refptr.* ${sealed}
    DEPENDS ${library} $<TARGET_OBJECTS:${library}>
    COMMENT "Sealing the library"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${library}_sealed DEPENDS ${sealed})
  set(${out} ${sealed} PARENT_SCOPE)
endfunction()
