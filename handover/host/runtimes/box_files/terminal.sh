#!/bin/sh
# A terminal in the workspace. It keeps no history, which the agent could read after a person's turn.
export HISTFILE=/dev/null
exec xterm -T Terminal -fa 'DejaVu Sans Mono' -fs 10 -bg '#16171b' -fg '#e8e9ed' -b 6 "$@" \
    -e env 'PS1=\W \$ ' bash --norc
