make fuzz FUZZ_SECONDS=30 FUZZ='--seed 1 --runs 20000'
build/sanitized/tests/fuzz/fuzz_valid --seed 1 --runs 5000 --findings build/findings build/seeds/binary
