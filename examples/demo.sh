#!/bin/sh
# Optimizes tint.spvasm with the Spry in the build folder given, and shows its functions before and after.
set -eu
spry=$1/bin/spry before=$1/demo.spv after=$1/demo.opt.spv

run() { echo "\$ $*"; "$@"; }
show() { printf '\n%s:\n' "$1"; "$spry" dis "$2" | sed -n '/ = OpFunction /,$p'; }

echo
run "$spry" as --target-env vulkan1.3 "$(dirname "$0")/tint.spvasm" -o "$before"
run "$spry" opt --target-env vulkan1.3 -O "$before" -o "$after"
run "$spry" val --target-env vulkan1.3 "$after"
show Before "$before"
show After "$after"
printf '\n%d bytes became %d.\n' "$(wc -c <"$before")" "$(wc -c <"$after")"
