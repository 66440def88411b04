# Windows with MSVC's ABI, by clang-cl and lld-link. Tests run under wine. Microsoft's SDK is not in Debian, so the
# headers and import libraries of the system and of the C runtime are Wine's, from libwine-dev.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
find_program(CMAKE_C_COMPILER NAMES clang-cl clang-cl-14 REQUIRED)
find_program(CMAKE_LINKER lld-link REQUIRED)
find_program(CMAKE_AR llvm-lib REQUIRED)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)

set(wine_headers /usr/include/wine/wine)
set(wine_libraries "/libpath:/usr/lib/x86_64-linux-gnu/wine/x86_64-windows libucrtbase.a libkernel32.a libwinecrt0.a")
# There is no library of Microsoft's for stack cookies, either.
set(CMAKE_C_FLAGS_INIT "/imsvc${wine_headers}/msvcrt /imsvc${wine_headers}/windows -D_UCRT /GS-")
string(APPEND CMAKE_C_FLAGS_INIT " /FI${CMAKE_CURRENT_LIST_DIR}/wine_gaps.h")
set(CMAKE_TRY_COMPILE_CONFIGURATION Release)
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "/nodefaultlib /manifest:no ${wine_libraries}")
endforeach()
string(APPEND CMAKE_SHARED_LINKER_FLAGS_INIT " /entry:DllMainCRTStartup")
set(CMAKE_C_STANDARD_LIBRARIES "" CACHE STRING "") # most of the usual ones are not there
