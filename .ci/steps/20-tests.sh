# Needs: locales
SPRY_SEEDS=$PWD/build/seeds make test
