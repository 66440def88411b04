# Needs: python3-z3
# Only the system's Python sees Debian's Z3.
/usr/bin/python3 tests/proofs/check_prover.py
/usr/bin/python3 gen/prove.py
