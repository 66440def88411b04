# Sets `result` to the path of each module within `base`. With no base these are the bare names if they all differ, and
# else the paths within the deepest folder that holds every module.
function(_spry_output_names result target base modules)
  if(NOT base)
    list(TRANSFORM modules REPLACE "^.*/" "" OUTPUT_VARIABLE names)
    set(distinct "${names}")
    list(REMOVE_DUPLICATES distinct)
    if(distinct STREQUAL names)
      set(${result} "${names}" PARENT_SCOPE)
      return()
    endif()
    list(GET modules 0 base)
    cmake_path(GET base PARENT_PATH base)
    foreach(module IN LISTS modules)
      cmake_path(IS_PREFIX base "${module}" holds)
      cmake_path(HAS_RELATIVE_PART base can_rise)
      while(can_rise AND NOT holds)
        cmake_path(GET base PARENT_PATH base)
        cmake_path(IS_PREFIX base "${module}" holds)
        cmake_path(HAS_RELATIVE_PART base can_rise)
      endwhile()
    endforeach()
  endif()
  get_filename_component(base "${base}" ABSOLUTE)
  set(names)
  foreach(module IN LISTS modules)
    cmake_path(IS_PREFIX base "${module}" holds)
    if(NOT holds)
      message(FATAL_ERROR "${target}: ${module} is not within ${base}")
    endif()
    file(RELATIVE_PATH name "${base}" "${module}")
    list(APPEND names "${name}")
  endforeach()
  set(${result} "${names}" PARENT_SCOPE)
endfunction()

# Reads the arguments that the functions below share, into `modules`, `outputs`, `folder` and `arg_FLAGS`.
macro(_spry_read_shader_arguments function)
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_MODULES)
    message(FATAL_ERROR "${function} takes MODULES, and may take OUTPUT_DIRECTORY, BASE_DIRECTORY, TARGET_ENV, FLAGS "
                        "and REFLECT")
  endif()
  if(NOT arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY ${target})
  endif()
  get_filename_component(folder "${arg_OUTPUT_DIRECTORY}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  if(arg_TARGET_ENV)
    list(APPEND arg_FLAGS --target-env=${arg_TARGET_ENV})
  endif()
  set(modules)
  foreach(module IN LISTS arg_MODULES)
    get_filename_component(module "${module}" ABSOLUTE)
    list(APPEND modules "${module}")
  endforeach()
  list(REMOVE_DUPLICATES modules)
  _spry_output_names(outputs ${target} "${arg_BASE_DIRECTORY}" "${modules}")
  list(TRANSFORM outputs PREPEND "${folder}/")
endmacro()

# Adds the target for the outputs and, with `reflect`, for a file NAME.json beside each NAME.spv.
function(_spry_add_shader_target target reflect outputs)
  set(reflections)
  if(reflect)
    foreach(output IN LISTS outputs)
      string(REGEX REPLACE "\\.spv$" "" reflection "${output}")
      add_custom_command(
        OUTPUT "${reflection}.json"
        COMMAND $<TARGET_FILE:Spry::program> reflect --format json "${output}" -o "${reflection}.json"
        DEPENDS "${output}"
        VERBATIM)
      list(APPEND reflections "${reflection}.json")
    endforeach()
  endif()
  add_custom_target(${target} ALL DEPENDS ${outputs} ${reflections})
  set_target_properties(${target} PROPERTIES SPRY_OUTPUTS "${outputs}" SPRY_REFLECTIONS "${reflections}")
endfunction()

# spry_optimize_shaders(<target> MODULES <file.spv>... [OUTPUT_DIRECTORY <folder>] [BASE_DIRECTORY <folder>]
#                       [TARGET_ENV <env>] [FLAGS <flag>...] [REFLECT])
#
# Adds a target, built by default, that validates and optimizes each module into the output folder (<binary
# folder>/<target> by default). The flags are those of 'spry opt', and -O by default. A module may be the output of a
# custom command in the same directory; give its full path. The target's property SPRY_OUTPUTS lists the modules that it
# makes, and SPRY_REFLECTIONS the JSON files.
function(spry_optimize_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "REFLECT" "OUTPUT_DIRECTORY;BASE_DIRECTORY;TARGET_ENV" "MODULES;FLAGS")
  if(NOT arg_FLAGS)
    set(arg_FLAGS -O)
  endif()
  _spry_read_shader_arguments(spry_optimize_shaders)
  foreach(module output IN ZIP_LISTS modules outputs)
    cmake_path(GET output PARENT_PATH parent)
    file(RELATIVE_PATH name "${folder}" "${output}")
    add_custom_command(
      OUTPUT "${output}"
      COMMAND ${CMAKE_COMMAND} -E make_directory "${parent}"
      COMMAND $<TARGET_FILE:Spry::program> opt ${arg_FLAGS} "${module}" -o "${output}"
      DEPENDS "${module}" $<TARGET_FILE:Spry::program>
      COMMENT "Optimizing ${name}"
      VERBATIM)
  endforeach()
  _spry_add_shader_target(${target} ${arg_REFLECT} "${outputs}")
endfunction()

# spry_add_pipeline(<target> MODULES <file.spv>... [the other arguments of spry_optimize_shaders])
#
# The same for the stages of one pipeline, which are checked against each other and optimized together. The flags are
# those of 'spry pipeline'. All the outputs go to the folder of the first one.
function(spry_add_pipeline target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "REFLECT" "OUTPUT_DIRECTORY;BASE_DIRECTORY;TARGET_ENV" "MODULES;FLAGS")
  _spry_read_shader_arguments(spry_add_pipeline)
  list(GET outputs 0 first)
  cmake_path(GET first PARENT_PATH parent)
  list(TRANSFORM outputs REPLACE "^.*/" "")
  list(TRANSFORM outputs PREPEND "${parent}/")
  # The command leaves an unchanged output alone, which Make would take for one that is still out of date.
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND $<TARGET_FILE:Spry::program> pipeline ${arg_FLAGS} ${modules} -o "${parent}"
    COMMAND ${CMAKE_COMMAND} -E touch_nocreate ${outputs}
    DEPENDS ${modules} $<TARGET_FILE:Spry::program>
    COMMENT "Optimizing the pipeline ${target}"
    VERBATIM)
  _spry_add_shader_target(${target} ${arg_REFLECT} "${outputs}")
endfunction()
