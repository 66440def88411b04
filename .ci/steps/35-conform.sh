# A line of .ci/suites is a suite and any options for it. A line of .ci/SUITE-skip.txt starts with a pattern to skip.
failed=0
make
while read -r suite options; do
  skip=$(awk '/^[^#]/ { printf "%s|", $1 }' ".ci/$suite-skip.txt" 2>/dev/null || true)
  tools/conform build/bin "$suite" --skip "$skip^$" $options </dev/null || failed=1
done < <(grep '^[a-z]' .ci/suites)
if has_data "the open cases"; then
  skip=$(awk '/^[^#]/ { printf "%s|", $1 }' .ci/cases-skip.txt 2>/dev/null || true)
  for folder in wrong clients weak; do
    tools/conform build/bin cases --skip "$skip^$" --cases "$SPRY_TEST_DATA/open/$folder" || failed=1
  done
fi
exit $failed
