find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Each FOLDER/NAME_test.c is a program that sees the library's insides.
add_library(spry_insides STATIC $<TARGET_OBJECTS:spry_objects>)
target_include_directories(spry_insides PUBLIC . ../include ../src)
target_link_libraries(spry_insides PUBLIC ${math_library})
set_target_properties(spry_insides PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB unit_tests CONFIGURE_DEPENDS */*_test.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE spry_insides)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

# Each test_NAME.py is a unittest module that drives the built programs. Those in driver/ need the peer or a driver.
file(GLOB script_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py */test_*.py)
list(FILTER script_tests EXCLUDE REGEX ^driver/)
foreach(script ${script_tests})
  string(REGEX REPLACE "\\.py$" "" name ${script})
  string(REPLACE / . name ${name})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT SPRY_BUILD=${PROJECT_BINARY_DIR})
endforeach()

# Compares the validator with SPIRV-Tools; built on request.
add_executable(val_parity EXCLUDE_FROM_ALL val/val_parity.c)
target_link_libraries(val_parity PRIVATE spry_insides ${CMAKE_DL_LIBS})

add_subdirectory(clients)
add_subdirectory(fuzz)
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ stdlib.h SPRY_HAS_GLIBC)
if(SPRY_HAS_GLIBC)
  add_subdirectory(guarantees)
endif()
