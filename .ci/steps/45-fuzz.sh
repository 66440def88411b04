make fuzz FUZZ_SECONDS=12 FUZZ='--seed 1 --runs 20000'
printf '%s\n' 1 2 | xargs -P 2 -I {} build/sanitized/tests/fuzz/fuzz_valid --seed {} --runs 2500 \
  --findings build/findings build/seeds/binary
