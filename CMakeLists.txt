cmake_minimum_required(VERSION 3.21)
project(Spry VERSION 0.1.0 LANGUAGES C)
set(peer_release 2026.4) # of SPIRV-Tools, whose names and interfaces Spry also offers

option(SPRY_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SPRY_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})
option(SPRY_CHECKS "Run the IR verifier after every pass" OFF)
set(SPRY_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  # Fusing a multiply and an add would make folded floats depend on the host.
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wvla -Wno-overlength-strings -Wno-missing-field-initializers
                      -ffp-contract=off $<$<BOOL:${SPRY_WERROR}>:-Werror>
                      $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>)
endif()
if(SPRY_SANITIZE)
  add_compile_options(-fsanitize=${SPRY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SPRY_SANITIZE})
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
add_library(spry_objects OBJECT ${library_sources})
target_include_directories(spry_objects PUBLIC include src)
target_compile_definitions(spry_objects PRIVATE $<$<BOOL:${SPRY_CHECKS}>:SPRY_CHECKS>)
set_source_files_properties(src/api/context.c PROPERTIES COMPILE_DEFINITIONS SPRY_VERSION="${PROJECT_VERSION}")
set(math_library $<$<NOT:$<BOOL:${WIN32}>>:m>)
target_link_libraries(spry_objects PUBLIC ${math_library})

add_library(spry_static STATIC $<TARGET_OBJECTS:spry_objects>)
add_library(spry_shared SHARED $<TARGET_OBJECTS:spry_objects>)
foreach(library spry_static spry_shared)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME spry)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${math_library})
endforeach()

add_subdirectory(cli)

if(SPRY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
