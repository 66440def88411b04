# Completes commands and flags from the program's own help.
_spry() {
  local word=${COMP_WORDS[COMP_CWORD]} choices
  if [[ $COMP_CWORD == 1 ]]; then
    choices=$("$1" --help | sed -n 's/^  \([a-z][a-z]*\).*/\1/p')
  elif [[ $word == -* ]]; then
    choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-[-A-Za-z0-9]*\).*/\1/p')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _spry spry
