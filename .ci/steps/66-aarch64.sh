# Needs: clang lld llvm libc6-dev-arm64-cross libgcc-12-dev-arm64-cross qemu-user
unoptimized aarch64 all --toolchain "$PWD/cmake/toolchains/aarch64.cmake"
ctest --test-dir build/aarch64 -j "$jobs" --output-on-failure -E "$long_tests"
same_bytes qemu-aarch64 -L /usr/aarch64-linux-gnu build/aarch64/tests/portable/digest
