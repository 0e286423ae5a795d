#!/bin/sh
# The first program in a command's sandbox. Usage: run.sh PROXY_PORT COMMAND
mkdir "$HOME"
echo 1000 >/proc/self/oom_score_adj
socat -t 60 "TCP-LISTEN:$1,bind=127.0.0.1,fork,nodelay" UNIX-CONNECT:/space/net/proxy >/dev/null 2>&1 &
# Until it listens: the table then has a line below its heading.
until { read -r _ && read -r _; } </proc/net/tcp; do sleep 0.001; done
exec nice bash -c "$2"
