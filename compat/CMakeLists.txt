# SPIRV-Tools' libraries, under its names. Each core library holds all of Spry, so that it can stand alone.
add_compile_definitions(SPIRV_TOOLS_IMPLEMENTATION SPRY_PEER_RELEASE="${peer_release}"
                        SPRY_VERSION="${PROJECT_VERSION}")
include_directories(${public_headers})
file(GLOB core_sources CONFIGURE_DEPENDS *.c)
list(FILTER core_sources EXCLUDE REGEX "/(optimizer|link_library)\\.c$")
add_library(spry_compat_objects OBJECT ${core_sources})
set_source_files_properties(${sealed_objects} PROPERTIES GENERATED ON)

# Defines the three libraries, with the suffix on their targets but not on their files.
function(add_peer_libraries kind core suffix)
  spry_add_library(${core} ${kind} $<TARGET_OBJECTS:spry_compat_objects>)
  set_target_properties(${core} PROPERTIES OUTPUT_NAME SPIRV-Tools)
  target_include_directories(${core} PUBLIC $<BUILD_INTERFACE:${public_headers}>)
  add_library(SPIRV-Tools-opt${suffix} ${kind} optimizer.c)
  target_link_libraries(SPIRV-Tools-opt${suffix} PUBLIC ${core})
  set_target_properties(SPIRV-Tools-opt${suffix} PROPERTIES OUTPUT_NAME SPIRV-Tools-opt INSTALL_RPATH $ORIGIN)
  add_library(SPIRV-Tools-link${suffix} ${kind} link_library.c)
  target_link_libraries(SPIRV-Tools-link${suffix} PUBLIC SPIRV-Tools-opt${suffix})
  set_target_properties(SPIRV-Tools-link${suffix} PROPERTIES OUTPUT_NAME SPIRV-Tools-link INSTALL_RPATH $ORIGIN)
  set(peer_libraries ${peer_libraries} ${core} SPIRV-Tools-opt${suffix} SPIRV-Tools-link${suffix} PARENT_SCOPE)
endfunction()

set(peer_libraries)
if(PROJECT_IS_TOP_LEVEL OR BUILD_SHARED_LIBS)
  add_peer_libraries(SHARED SPIRV-Tools "")
  add_peer_libraries(STATIC SPIRV-Tools-static -static)
else()
  add_peer_libraries(STATIC SPIRV-Tools-static "")
  add_library(SPIRV-Tools ALIAS SPIRV-Tools-static)
endif()
spry_add_library(SPIRV-Tools-shared SHARED $<TARGET_OBJECTS:spry_compat_objects>)
target_include_directories(SPIRV-Tools-shared PUBLIC $<BUILD_INTERFACE:${public_headers}>)
set(peer_libraries ${peer_libraries} SPIRV-Tools-shared PARENT_SCOPE)

# Targets that clients name. SPIRV-Tools has no public header for these libraries, so a build can only link them.
foreach(name diff lint reduce)
  add_library(SPIRV-Tools-${name} INTERFACE)
  target_link_libraries(SPIRV-Tools-${name} INTERFACE SPIRV-Tools-opt)
endforeach()
if(NOT PROJECT_IS_TOP_LEVEL)
  add_custom_target(core_tables) # SwiftShader sets properties on these two. Spry's tables are committed.
  add_custom_target(extinst_tables)
endif()

# Clients look in SPIRV-Tools' source folder for its headers, its licence, and the version on line 3 of CHANGES.
set(stand_in ${CMAKE_CURRENT_BINARY_DIR}/spirv-tools)
file(GLOB copies CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${public_headers}/spirv-tools/*)
foreach(file ${copies} LICENSE)
  configure_file(../${file} ${stand_in}/${file} COPYONLY)
endforeach()
string(TIMESTAMP today %Y-%m-%d UTC)
file(CONFIGURE OUTPUT ${stand_in}/CHANGES
     CONTENT "Spry ${PROJECT_VERSION}, standing in for SPIRV-Tools\n\nv${peer_release} ${today}\n")
set(spirv-tools_SOURCE_DIR ${stand_in} CACHE INTERNAL "Spry's stand-in for the source of SPIRV-Tools")
