# Needs: clang libclang-rt-dev
unoptimized threads 'spry host' -DCMAKE_C_COMPILER=clang -DSPRY_SANITIZE=thread
cd tests
# ThreadSanitizer cannot map its shadow memory under the wide address randomization of recent kernels.
SPRY_BUILD=$PWD/../build/threads setarch -R python3 -m unittest guarantees.test_guarantees.Calls.test_threads cli.test_cli.Batches
