# libFuzzer runs every seed before its time starts, which is slow for some targets; so it gets a quarter of them.
for kind in text binary; do
  mkdir -p build/few-seeds/$kind
  cp build/seeds/$kind/[0-3]* build/few-seeds/$kind
done
make sanitized
python3 tests/fuzz/run.py build/sanitized build/few-seeds --seed 1 --runs 20000 --seconds 10
printf '%s\n' 1 2 | xargs -P 2 -I {} build/sanitized/tests/fuzz/fuzz_valid --seed {} --runs 2500 \
  --findings build/findings build/seeds/binary
