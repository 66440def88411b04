# SPIRV-Tools' libraries, under its names. Each core library holds all of Spry, so that it can stand alone.
add_compile_definitions(SPIRV_TOOLS_IMPLEMENTATION SPRY_PEER_RELEASE="${peer_release}"
                        SPRY_VERSION="${PROJECT_VERSION}")
include_directories(${public_headers})
file(GLOB core_sources CONFIGURE_DEPENDS *.c)
list(FILTER core_sources EXCLUDE REGEX "/(optimizer|link_library)\\.c$")
add_library(spry_compat_objects OBJECT ${core_sources})

function(add_core_library name kind)
  spry_add_library(${name} ${kind} $<TARGET_OBJECTS:spry_compat_objects>)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${public_headers}>)
  spry_export(${name} ${public_headers}/spry.h ${public_headers}/spirv-tools/libspirv.h
              ${public_headers}/spirv-tools/spry_bridge.h EXCEPT optimizer.c link_library.c)
endfunction()

function(add_upper_library name suffix kind source below)
  add_library(${name}${suffix} ${kind} ${source})
  target_link_libraries(${name}${suffix} PUBLIC ${below})
  set_target_properties(${name}${suffix} PROPERTIES OUTPUT_NAME ${name} INSTALL_RPATH "${own_folder_rpath}")
  spry_export(${name}${suffix} ${source})
endfunction()

# Defines the three libraries, with the suffix on their targets but not on their files.
function(add_peer_libraries kind core suffix)
  add_core_library(${core} ${kind})
  set_target_properties(${core} PROPERTIES OUTPUT_NAME SPIRV-Tools)
  add_upper_library(SPIRV-Tools-opt "${suffix}" ${kind} optimizer.c ${core})
  add_upper_library(SPIRV-Tools-link "${suffix}" ${kind} link_library.c SPIRV-Tools-opt${suffix})
  set(peer_libraries ${peer_libraries} ${core} SPIRV-Tools-opt${suffix} SPIRV-Tools-link${suffix} PARENT_SCOPE)
endfunction()

set(peer_libraries)
if(TARGET spry_shared AND (PROJECT_IS_TOP_LEVEL OR BUILD_SHARED_LIBS))
  add_peer_libraries(SHARED SPIRV-Tools "")
  spry_name_apart(${peer_libraries})
  add_peer_libraries(STATIC SPIRV-Tools-static -static)
else()
  add_peer_libraries(STATIC SPIRV-Tools-static "")
  add_library(SPIRV-Tools ALIAS SPIRV-Tools-static)
endif()
if(TARGET spry_shared)
  add_core_library(SPIRV-Tools-shared SHARED)
else()
  add_core_library(SPIRV-Tools-shared STATIC) # clients name the target even so
endif()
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
