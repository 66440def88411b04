set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(replay replay.c targets.c)
target_link_libraries(replay PRIVATE spry_static)
file(GLOB findings CONFIGURE_DEPENDS findings/*)
if(findings)
  add_test(NAME fuzz_findings COMMAND replay ${findings})
endif()

if(SPRY_FUZZ)
  add_executable(fuzzer fuzzer.c targets.c)
  target_link_libraries(fuzzer PRIVATE spry_static)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzzer OBJECT fuzzer.c) # so that it is compiled and linted everywhere
  target_include_directories(fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/include)
endif()
