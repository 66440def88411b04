# Needs: clang clang-tools lld llvm libwine-dev wine wine64
unoptimized clang-cl all --toolchain "$PWD/cmake/toolchains/clang-cl.cmake"
start_wine
ctest --test-dir build/clang-cl -j "$jobs" --output-on-failure -E "$long_tests|text_test" # it trusts printf, and Wine's is off
same_bytes wine build/clang-cl/tests/portable/digest.exe
