# Needs: pkg-config file parallel
make
bash .ci/packages build
