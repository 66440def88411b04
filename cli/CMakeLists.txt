# The commands that also answer to the name spirv-COMMAND.
set(peer_commands
    as
    dis
    val
    opt
    link
    cfg
    lint
    objdump
    diff
    reduce
)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/system_[a-z]+\\.c$")
add_library(spry_cli_objects OBJECT ${sources})
target_link_libraries(spry_cli_objects PUBLIC spry_static)
target_compile_definitions(spry_cli_objects PRIVATE SPRY_PEER_RELEASE="${peer_release}")
if(WIN32)
  target_sources(spry_cli_objects PRIVATE system_windows.c)
  target_link_options(spry_cli_objects INTERFACE $<IF:$<BOOL:${MINGW}>,-municode,LINKER:/entry:wmainCRTStartup>)
else()
  find_package(Threads REQUIRED)
  target_sources(spry_cli_objects PRIVATE system_posix.c)
  target_link_libraries(spry_cli_objects PUBLIC Threads::Threads)
  set_source_files_properties(system_posix.c PROPERTIES COMPILE_DEFINITIONS
                              "_XOPEN_SOURCE=700;_DEFAULT_SOURCE;_DARWIN_C_SOURCE;_FILE_OFFSET_BITS=64")
endif()

function(add_program name)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE spry_cli_objects)
endfunction()

add_program(spry)
add_executable(Spry::program ALIAS spry)
set_target_properties(spry PROPERTIES EXPORT_NAME program)

if(WIN32)
  set(make_alias copy $<TARGET_FILE:spry>)
else()
  set(make_alias create_symlink $<TARGET_FILE_NAME:spry>)
endif()
foreach(command ${peer_commands})
  if(PROJECT_IS_TOP_LEVEL)
    add_custom_command(TARGET spry POST_BUILD VERBATIM COMMAND ${CMAKE_COMMAND} -E ${make_alias}
                       $<TARGET_FILE_DIR:spry>/spirv-${command}${CMAKE_EXECUTABLE_SUFFIX})
  elseif(SPRY_PEER_NAMES)
    add_program(spirv-${command}) # a client's build depends on these as targets, and runs them
  endif()
endforeach()
set(peer_commands ${peer_commands} PARENT_SCOPE)
