# The target spry_amalgamation writes Spry as one C file, with its headers, into the build's folder "amalgamation".
set(amalgamate -B ${PROJECT_SOURCE_DIR}/tools/amalgamate.py ${PROJECT_SOURCE_DIR})
file(GLOB_RECURSE amalgamate_inputs CONFIGURE_DEPENDS src/* compat/* include/*)
list(APPEND amalgamate_inputs ${PROJECT_SOURCE_DIR}/tools/amalgamate.py ${PROJECT_SOURCE_DIR}/tools/c_source.py)
set(amalgamation ${PROJECT_BINARY_DIR}/amalgamation)

find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  add_custom_command(
    OUTPUT ${amalgamation}/spry.c
    COMMAND ${Python3_EXECUTABLE} ${amalgamate} join ${amalgamation} ${PROJECT_VERSION} ${peer_release}
    DEPENDS ${amalgamate_inputs}
    COMMENT "Joining the sources"
    VERBATIM)
  add_custom_target(spry_amalgamation DEPENDS ${amalgamation}/spry.c)
endif()
