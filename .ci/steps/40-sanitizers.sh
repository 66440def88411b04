# Needs: clang libclang-rt-dev
make sanitized
ctest --test-dir build/sanitized -j "$jobs" --output-on-failure
