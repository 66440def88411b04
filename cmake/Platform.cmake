# What differs between compilers and systems.

# ---- Flags. Fusing a multiply and an add, or the x87 unit's extra precision, would make folded floats differ. ----

set(warnings -Wextra -Wpedantic -Wshadow -Wvla -Wno-overlength-strings -Wno-missing-field-initializers
             $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>)
if(MSVC AND CMAKE_C_COMPILER_ID STREQUAL "Clang")
  # Every enumeration is signed in this ABI, which makes a comparison of one with a count look suspect.
  add_compile_options(/W4 ${warnings} -Wno-sign-compare /clang:-ffp-contract=off $<$<BOOL:${SPRY_WERROR}>:/WX>)
elseif(MSVC)
  add_compile_options(/utf-8 /fp:precise)
elseif(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  add_compile_options(-Wall ${warnings} -ffp-contract=off $<$<BOOL:${SPRY_WERROR}>:-Werror>)
  if(CMAKE_SIZEOF_VOID_P EQUAL 4 AND CMAKE_SYSTEM_PROCESSOR MATCHES "86|AMD64" AND NOT EMSCRIPTEN)
    add_compile_options(-msse2 -mfpmath=sse)
  endif()
endif()

if(WIN32)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
else()
  set(math_library m)
endif()

if(EMSCRIPTEN)
  # Programs are for node, and see its files.
  add_link_options(-sNODERAWFS -sALLOW_MEMORY_GROWTH -sEXIT_RUNTIME -sTOTAL_STACK=8MB
                   --pre-js=${CMAKE_CURRENT_LIST_DIR}/node_start.js)
  # Else a package.json above the build, such as Spry's own, makes node take them for ES modules.
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/package.json CONTENT "{ \"type\": \"commonjs\" }\n")
endif()

# ---- Shared libraries ----

get_property(has_shared_libraries GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS)
set(library_kinds static)
if(has_shared_libraries)
  list(APPEND library_kinds shared)
endif()

if(APPLE)
  set(own_folder_rpath @loader_path)
else()
  set(own_folder_rpath $ORIGIN)
endif()

# spry_name_apart(TARGET...): with MSVC, a DLL's import library would have the name of the static library.
function(spry_name_apart)
  if(CMAKE_IMPORT_LIBRARY_SUFFIX STREQUAL CMAKE_STATIC_LIBRARY_SUFFIX)
    set_target_properties(${ARGN} PROPERTIES IMPORT_SUFFIX .dll${CMAKE_IMPORT_LIBRARY_SUFFIX})
  endif()
endfunction()

# The public functions that the files declare or define.
function(spry_public_functions out)
  set(names)
  foreach(file ${ARGN})
    get_filename_component(file ${file} ABSOLUTE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    string(REGEX MATCHALL "\n[A-Za-z][A-Za-z0-9_ *\n]*[ *\n](spry_|spv[A-Z])[A-Za-z0-9_]*\\(" heads "${text}")
    list(FILTER heads EXCLUDE REGEX "^\n(static|typedef) ")
    list(TRANSFORM heads REPLACE ".*[ *\n]([A-Za-z0-9_]+)\\($" "\\1")
    list(APPEND names ${heads})
  endforeach()
  set(${out} ${names} PARENT_SCOPE)
endfunction()

# spry_export(TARGET FILE... [EXCEPT FILE...]): a DLL exports the public functions of the files. A list does this, not
# dllexport, since the static libraries are made of the same objects, and a client must not export Spry by linking it.
function(spry_export target)
  get_target_property(kind ${target} TYPE)
  if(NOT WIN32 OR NOT kind STREQUAL "SHARED_LIBRARY")
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" EXCEPT)
  spry_public_functions(names ${arg_UNPARSED_ARGUMENTS})
  spry_public_functions(elsewhere ${arg_EXCEPT})
  list(REMOVE_ITEM names "" ${elsewhere})
  list(REMOVE_DUPLICATES names)
  list(JOIN names "\n" lines)
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${target}.def CONTENT "EXPORTS\n${lines}\n")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}.def)
endfunction()
