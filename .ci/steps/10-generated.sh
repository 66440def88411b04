for generator in gen/*.py; do
  case $generator in
    gen/grammar.py) ! has_data "$generator" || python3 "$generator" --check "$SPRY_TEST_DATA/data/grammar" ;;
    gen/vuids.py) python3 "$generator" --check "$SPRY_PEER/driver/share/vulkan/registry/validusage.json" ;;
    gen/prove.py) ;; # a step of its own
    *) if grep -q __main__ "$generator"; then python3 "$generator" --check; fi ;;
  esac
done
