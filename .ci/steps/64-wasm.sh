# Needs: emscripten
unoptimized wasm all --toolchain /usr/share/emscripten/cmake/Modules/Platform/Emscripten.cmake \
  -DCMAKE_CROSSCOMPILING_EMULATOR=node
ctest --test-dir build/wasm -j "$jobs" --output-on-failure -E "$long_tests"
same_bytes node build/wasm/tests/portable/digest.js
