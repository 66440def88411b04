# Needs: clang
# The folder is used as a build without CMake would use it: by the compiler alone, in its default dialect.
make amalgamation
joined=build/amalgamation work=build/joined
flags="-I$joined -Wall -Wextra -Wno-missing-field-initializers -Werror"
mkdir -p $work
(
  clang $flags -DSPRY_NO_PEER_NAMES -c $joined/spry.c -o $work/alone.o
  clang $flags tests/clients/spry_client.c $work/alone.o -lm -o $work/spry_client
  c++ -I$joined -c tests/clients/cpp_client.cpp -o $work/cpp_client.o
) &
cc $flags -c $joined/spry.c -o $work/spry.o
wait $!
if nm -g --defined-only $work/spry.o | grep -Ev ' (spry_|spv[A-Z])' || nm $work/alone.o | grep ' spv'; then
  echo "These symbols could clash with a client's"
  exit 1
fi
cc $flags tests/clients/c_client.c $work/spry.o -lm -o $work/c_client
c++ $work/cpp_client.o $work/spry.o -o $work/cpp_client
for client in spry_client c_client cpp_client; do $work/$client examples/tint.spvasm >/dev/null; done
cc $flags tests/portable/digest.c $work/spry.o -lm -o $work/digest
same_bytes $work/digest
