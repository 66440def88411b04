# Needs: gcc-multilib
unoptimized bits32 all -DCMAKE_C_FLAGS=-m32
ctest --test-dir build/bits32 -j "$jobs" --output-on-failure
same_bytes build/bits32/tests/portable/digest
