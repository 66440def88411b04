set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# What same_bytes.py runs.
add_executable(digest digest.c)
target_link_libraries(digest PRIVATE spry_static)

# What test_system.py has 'spry reduce' run.
add_executable(same_arguments same_arguments.c)
