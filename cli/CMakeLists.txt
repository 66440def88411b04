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
add_executable(spry ${sources})
add_executable(Spry::program ALIAS spry)
set_target_properties(spry PROPERTIES EXPORT_NAME program)
target_link_libraries(spry PRIVATE spry_static Threads::Threads)
target_compile_definitions(spry PRIVATE _XOPEN_SOURCE=700 _DEFAULT_SOURCE _FILE_OFFSET_BITS=64
                                        SPRY_PEER_RELEASE="${peer_release}")

if(WIN32)
  set(make_alias copy $<TARGET_FILE:spry>)
else()
  set(make_alias create_symlink $<TARGET_FILE_NAME:spry>)
endif()
foreach(command ${peer_commands})
  add_custom_command(TARGET spry POST_BUILD VERBATIM COMMAND ${CMAKE_COMMAND} -E ${make_alias}
                     $<TARGET_FILE_DIR:spry>/spirv-${command}${CMAKE_EXECUTABLE_SUFFIX})
endforeach()
set(peer_commands ${peer_commands} PARENT_SCOPE)
