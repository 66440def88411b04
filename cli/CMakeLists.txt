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

find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(spry_cli_objects OBJECT ${sources})
target_link_libraries(spry_cli_objects PUBLIC spry_static Threads::Threads)
target_compile_definitions(spry_cli_objects PRIVATE _XOPEN_SOURCE=700 _DEFAULT_SOURCE _FILE_OFFSET_BITS=64
                                                    SPRY_PEER_RELEASE="${peer_release}")

function(add_program name)
  add_executable(${name} $<TARGET_OBJECTS:spry_cli_objects>)
  target_link_libraries(${name} PRIVATE spry_static Threads::Threads)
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
