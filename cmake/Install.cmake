# Two components: "spry", and "spirv-tools" with everything that has one of SPIRV-Tools' names.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(staging ${PROJECT_BINARY_DIR}/staging)
set(packages ${CMAKE_INSTALL_LIBDIR}/cmake)
set(peer_version ${peer_release}.1)

# Packages find their files relative to themselves, so that an installed tree can move.
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH package_to_bindir ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/package ${CMAKE_INSTALL_FULL_BINDIR})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})

function(spry_install_pkg_config component name version libraries)
  configure_file(cmake/package.pc.in ${staging}/${name}.pc @ONLY)
  install(FILES ${staging}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT ${component})
endfunction()

# Installs the config file that is in the staging folder, with a version file and any further files.
function(spry_install_package component package version)
  write_basic_package_version_file(${staging}/${package}ConfigVersion.cmake VERSION ${version}
                                   COMPATIBILITY AnyNewerVersion)
  install(FILES ${staging}/${package}Config.cmake ${staging}/${package}ConfigVersion.cmake ${ARGN}
          DESTINATION ${packages}/${package} COMPONENT ${component})
endfunction()

function(spry_install_targets component export)
  install(TARGETS ${ARGN} EXPORT ${export} RUNTIME COMPONENT ${component} LIBRARY COMPONENT ${component}
          ARCHIVE COMPONENT ${component} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()

if(SPRY_PROGRAMS AND NOT CMAKE_CROSSCOMPILING)
  set(manual ${staging}/man)
  add_custom_command(
    OUTPUT ${manual}/spry.1
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:spry> -DVERSION=${PROJECT_VERSION} -DFOLDER=${manual}
            -P ${PROJECT_SOURCE_DIR}/cmake/Manual.cmake
    DEPENDS spry cmake/Manual.cmake
    COMMENT "Writing the man pages"
    VERBATIM)
  add_custom_target(spry_manual ALL DEPENDS ${manual}/spry.1)
endif()

# ---- The component "spry" ----

list(TRANSFORM library_kinds PREPEND spry_ OUTPUT_VARIABLE spry_libraries)
spry_install_targets(spry SpryTargets ${spry_libraries})
install(EXPORT SpryTargets NAMESPACE Spry:: DESTINATION ${packages}/Spry COMPONENT spry)
install(FILES include/spry.h TYPE INCLUDE COMPONENT spry)
install(FILES LICENSE NOTICE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/spry COMPONENT spry)
file(CONFIGURE OUTPUT ${staging}/SpryConfig.cmake @ONLY CONTENT [[
include("${CMAKE_CURRENT_LIST_DIR}/SpryTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/SpryShaders.cmake")
]])
spry_install_package(spry Spry ${PROJECT_VERSION} cmake/SpryShaders.cmake)
spry_install_pkg_config(spry spry ${PROJECT_VERSION} -lspry)
if(SPRY_PROGRAMS)
  spry_install_targets(spry SpryTargets spry)
  if(EMSCRIPTEN)
    install(FILES $<TARGET_FILE_DIR:spry>/spry.wasm TYPE BIN COMPONENT spry)
  endif()
  set(share ${CMAKE_INSTALL_DATAROOTDIR})
  install(FILES cli/completions/spry.bash DESTINATION ${share}/bash-completion/completions RENAME spry COMPONENT spry)
  install(FILES cli/completions/spry.zsh DESTINATION ${share}/zsh/site-functions RENAME _spry COMPONENT spry)
  install(FILES cli/completions/spry.fish DESTINATION ${share}/fish/vendor_completions.d COMPONENT spry)
endif()
if(TARGET spry_manual)
  install(DIRECTORY ${manual}/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT spry FILES_MATCHING PATTERN spry*.1)
endif()

# ---- The component "spirv-tools" ----

if(SPRY_PEER_NAMES)
  spry_install_targets(spirv-tools SPIRV-ToolsTargets ${peer_libraries})
  install(EXPORT SPIRV-ToolsTargets DESTINATION ${packages}/SPIRV-Tools COMPONENT spirv-tools)
  install(DIRECTORY include/spirv-tools TYPE INCLUDE COMPONENT spirv-tools)
  install(FILES LICENSE NOTICE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/spry-spirv-tools COMPONENT spirv-tools)
  foreach(suffix "" -opt -link -diff -lint -reduce -tools)
    set(package SPIRV-Tools${suffix})
    configure_file(cmake/PeerConfig.cmake.in ${staging}/${package}Config.cmake @ONLY)
    spry_install_package(spirv-tools ${package} ${peer_version})
  endforeach()
  spry_install_pkg_config(spirv-tools SPIRV-Tools ${peer_version} "-lSPIRV-Tools-link -lSPIRV-Tools-opt -lSPIRV-Tools")
  spry_install_pkg_config(spirv-tools SPIRV-Tools-shared ${peer_version} -lSPIRV-Tools-shared)

  # One copy of the program and links to it, so that this component works without the other.
  foreach(command ${peer_commands})
    set(name spirv-${command}${CMAKE_EXECUTABLE_SUFFIX})
    if(command STREQUAL "as" OR WIN32 OR CMAKE_HOST_WIN32)
      install(PROGRAMS $<TARGET_FILE:spry> TYPE BIN RENAME ${name} COMPONENT spirv-tools)
    else()
      file(CREATE_LINK spirv-as ${staging}/${name} SYMBOLIC)
      install(FILES ${staging}/${name} TYPE BIN COMPONENT spirv-tools)
    endif()
    if(TARGET spry_manual)
      install(FILES ${manual}/spirv-${command}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT spirv-tools)
    endif()
  endforeach()
endif()

# ---- Packages: a tarball of everything, and a .deb of each component ----

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_NAME spry)
  set(CPACK_PACKAGE_CONTACT "The Spry project")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "SPIR-V assembler, disassembler, validator, optimizer and linker")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libc6)
  set(CPACK_DEBIAN_SPRY_PACKAGE_NAME spry)
  set(CPACK_DEBIAN_SPRY_DESCRIPTION "The program spry, and the library behind it.")
  set(CPACK_DEBIAN_SPIRV-TOOLS_DESCRIPTION "Spry under the names of the programs and libraries of SPIRV-Tools.")
  set(CPACK_DEBIAN_SPIRV-TOOLS_PACKAGE_PROVIDES "spirv-tools (= ${peer_version})")
  set(CPACK_DEBIAN_SPIRV-TOOLS_PACKAGE_CONFLICTS spirv-tools)
  set(CPACK_DEBIAN_SPIRV-TOOLS_PACKAGE_REPLACES spirv-tools)
  include(CPack)
endif()
