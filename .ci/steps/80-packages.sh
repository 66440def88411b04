# Needs: pkg-config file
make
bash .ci/packages build
