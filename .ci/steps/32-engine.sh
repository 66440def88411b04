# Needs: spirv-cross
# The guide's project against an installed release; pipelines drawn before and after trimming; reflection against
# SPIRV-Cross.
make
cmake --install build --component spry --prefix "$PWD/build/guide/prefix" >/dev/null
cmake -S examples/engine -B build/guide --log-level=WARNING -DCMAKE_C_FLAGS='-Wall -Werror' \
  -DCMAKE_PREFIX_PATH="$PWD/build/guide/prefix;$SPRY_PEER/driver" -DGLSLANG="$SPRY_PEER/tools/bin/glslang"
cmake --build build/guide
export SPRY_BUILD=$PWD/build PYTHONPATH=$PWD/tests
python3 tests/engine/guide.py build/guide
python3 tests/engine/drawing.py build/guide/draw --seeds 0 24 &
random_chains=$!
if has_data "the real modules"; then
  [ -d build/modules ] || tools/conform unpack build/modules
  python3 tests/engine/agree.py build/modules 6
  python3 tests/engine/drawing.py build/guide/draw --real build/modules --every 15
fi
wait $random_chains
