find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Each FOLDER/NAME_test.c is a program that sees the library's insides.
add_library(spry_insides STATIC $<TARGET_OBJECTS:spry_objects>)
target_include_directories(spry_insides PUBLIC . ../include ../src)
target_link_libraries(spry_insides PUBLIC spry_inner_names ${math_library})
set_target_properties(spry_insides PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB unit_tests CONFIGURE_DEPENDS */*_test.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE spry_insides)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

# Each test_NAME.py is a unittest module that drives the built programs. Those in driver/ need the peer or a driver,
# and those in python/ the installed Python package.
# Only those in portable/ do without a POSIX host, and start few enough processes for an emulator.
file(GLOB script_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py */test_*.py)
list(FILTER script_tests EXCLUDE REGEX "^(driver|python)/")
if(WIN32 OR CMAKE_CROSSCOMPILING)
  list(FILTER script_tests INCLUDE REGEX ^portable/)
elseif(APPLE)
  list(FILTER script_tests EXCLUDE REGEX ^guarantees/) # they read ELF files and replace glibc's malloc
endif()
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
set(environment SPRY_BUILD=${PROJECT_BINARY_DIR} SPRY_SUFFIX=${CMAKE_EXECUTABLE_SUFFIX} "SPRY_EMULATOR=${emulator}"
                SPRY_CC=${CMAKE_C_COMPILER})
if(CMAKE_NM)
  list(APPEND environment SPRY_NM=${CMAKE_NM})
endif()
foreach(script ${script_tests})
  string(REGEX REPLACE "\\.py$" "" name ${script})
  string(REPLACE / . name ${name})
  get_filename_component(folder ./${script} DIRECTORY)
  get_filename_component(file ${script} NAME)
  # Named as a module, a test in a folder such as inspect/ would be looked for in Python's own library.
  add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -B -m unittest discover -s ${folder} -p ${file}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endforeach()

# Compares the validator with SPIRV-Tools; built on request.
add_executable(val_parity EXCLUDE_FROM_ALL val/val_parity.c)
target_link_libraries(val_parity PRIVATE spry_insides ${CMAKE_DL_LIBS})

add_subdirectory(clients)
add_subdirectory(fuzz)
add_subdirectory(portable)
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ stdlib.h SPRY_HAS_GLIBC)
if(SPRY_HAS_GLIBC AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(guarantees)
  set_tests_properties(guarantees.test_guarantees PROPERTIES COST 100) # the longest starts first
endif()
