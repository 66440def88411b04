for generator in gen/*.py; do
  case $generator in
    gen/grammar.py) python3 "$generator" --check "$shared/data/grammar" ;;
    gen/vuids.py) python3 "$generator" --check "$SPRY_PEER/driver/share/vulkan/registry/validusage.json" ;;
    *) if grep -q __main__ "$generator"; then python3 "$generator" --check; fi ;;
  esac
done
