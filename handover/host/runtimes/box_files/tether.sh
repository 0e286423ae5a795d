# Ends the sandbox when standard input closes, as it does when the server dies.
# bubblewrap's --die-with-parent misses a death in the milliseconds that a sandbox takes to set up.
[ $$ = 2 ] || exit 1 # Only as a sandbox's first program, where "every process" means the sandbox's own.
exec 5<&0 </dev/null
{ read -r _ || kill -KILL -1; } <&5 >&- 2>&- 3<&- 4>&- &
exec 5<&-
