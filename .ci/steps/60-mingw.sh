# Needs: g++-mingw-w64-x86-64-win32 wine wine64
unoptimized mingw all --toolchain "$PWD/cmake/toolchains/mingw.cmake"
start_wine
ctest --test-dir build/mingw -j "$jobs" --output-on-failure -E "$long_tests"
same_bytes wine build/mingw/tests/portable/digest.exe
