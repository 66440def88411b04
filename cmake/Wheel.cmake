# The built parts of the Python package, when pip builds it. pyproject.toml has the rest.
install(FILES $<TARGET_FILE:spry_shared> DESTINATION spry RENAME libspry${CMAKE_SHARED_LIBRARY_SUFFIX})
install(FILES include/spry.h DESTINATION spry)
install(TARGETS spry DESTINATION ${SKBUILD_SCRIPTS_DIR})
