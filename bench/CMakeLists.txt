add_executable(measure EXCLUDE_FROM_ALL measure.c)
target_include_directories(measure PRIVATE ../include)
target_compile_definitions(measure PRIVATE _GNU_SOURCE)
target_link_libraries(measure PRIVATE ${CMAKE_DL_LIBS})
add_library(heap MODULE EXCLUDE_FROM_ALL heap.c)
set_target_properties(measure heap PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                              LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(linked EXCLUDE_FROM_ALL linked.c) # for the linter; the benchmark compiles it itself
target_link_libraries(linked PRIVATE spry_static)
add_custom_target(bench_programs)
add_dependencies(bench_programs measure heap spry SPIRV-Tools SPIRV-Tools-opt)
