# Completes commands and flags from the program's own help.
complete -c spry -n __fish_use_subcommand -f -a '(spry --help | string replace -rf "^  ([a-z]+) +" "\$1\t")'
complete -c spry -n 'string match -q -- "-*" (commandline -ct)' \
  -a '(spry (commandline -opc)[2] --help 2>/dev/null | string replace -rf "^  (-[-A-Za-z0-9]*).*" "\$1")'
