# spry_optimize_shaders(<target> MODULES <file.spv>... [OUTPUT_DIRECTORY <folder>] [TARGET_ENV <env>] [FLAGS <flag>...])
#
# Adds a target, built by default, that validates and optimizes each module into a file of the same name in the output
# folder (<binary folder>/<target> by default). The flags are those of 'spry opt', and -O by default. A module may be
# the output of a custom command in the same directory; give its full path. The target's property SPRY_OUTPUTS lists
# the files that it makes.
function(spry_optimize_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OUTPUT_DIRECTORY;TARGET_ENV" "MODULES;FLAGS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_MODULES)
    message(FATAL_ERROR "spry_optimize_shaders takes MODULES, and may take OUTPUT_DIRECTORY, TARGET_ENV and FLAGS")
  endif()
  if(NOT arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY ${target})
  endif()
  get_filename_component(folder "${arg_OUTPUT_DIRECTORY}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  if(NOT arg_FLAGS)
    set(arg_FLAGS -O)
  endif()
  if(arg_TARGET_ENV)
    list(APPEND arg_FLAGS --target-env=${arg_TARGET_ENV})
  endif()
  set(outputs)
  foreach(module IN LISTS arg_MODULES)
    get_filename_component(module "${module}" ABSOLUTE)
    get_filename_component(name "${module}" NAME)
    if("${folder}/${name}" IN_LIST outputs)
      message(FATAL_ERROR "spry_optimize_shaders(${target}): two modules are named ${name}")
    endif()
    add_custom_command(
      OUTPUT "${folder}/${name}"
      COMMAND ${CMAKE_COMMAND} -E make_directory "${folder}"
      COMMAND $<TARGET_FILE:Spry::program> opt ${arg_FLAGS} "${module}" -o "${folder}/${name}"
      DEPENDS "${module}" $<TARGET_FILE:Spry::program>
      COMMENT "Optimizing ${name}"
      VERBATIM)
    list(APPEND outputs "${folder}/${name}")
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${outputs})
  set_target_properties(${target} PROPERTIES SPRY_OUTPUTS "${outputs}")
endfunction()
