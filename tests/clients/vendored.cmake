# What real clients do with a source folder of SPIRV-Tools, once they have added it.

# shaderc reads the version, and Diligent installs the licence.
file(STRINGS ${spirv-tools_SOURCE_DIR}/CHANGES release REGEX "^v2026\\.4 [0-9-]+$")
if(NOT release OR TARGET replay)
  message(FATAL_ERROR "Spry gives no version, or builds its own tests")
endif()
# DXC finds the headers by the variable; Slang, clspv and the CTS by the folder, which the CTS knows by a source file.
foreach(file ${spirv-tools_SOURCE_DIR}/LICENSE ${spirv-tools_SOURCE_DIR}/include/spirv-tools/libspirv.h
             ${spry_SOURCE_DIR}/include/spirv-tools/linker.hpp ${spry_SOURCE_DIR}/source/opcode.cpp)
  if(NOT EXISTS ${file})
    message(FATAL_ERROR "${file} is missing")
  endif()
endforeach()

# DXC, Diligent and SwiftShader set properties, which an alias would refuse.
set_target_properties(SPIRV-Tools-static SPIRV-Tools-opt core_tables extinst_tables PROPERTIES FOLDER External)
set_target_properties(SPIRV-Tools-link SPIRV-Tools-lint SPIRV-Tools-reduce SPIRV-Tools-shared
                      PROPERTIES EXCLUDE_FROM_ALL ON EXCLUDE_FROM_DEFAULT_BUILD ON)

# clspv's tests depend on the programs, and find them all beside one.
add_custom_target(check DEPENDS spirv-as spirv-dis spirv-val spirv-opt)
add_test(NAME programs COMMAND $<TARGET_FILE_DIR:spirv-dis>/spirv-opt --help)
set_tests_properties(programs PROPERTIES PASS_REGULAR_EXPRESSION "Usage: spirv-opt")
