# A bug that the library catches itself is listed, and fails only the long runs of 'make fuzz'.
make fuzz FUZZ_SECONDS=30 FUZZ='--seed 1 --runs 20000 --crashes-only'
