#!/bin/sh
# The first program in a box. Usage: init.sh WIDTHxHEIGHT PROXY_PORT box|desktop sound|mute BROWSER...
# Descriptors 3 and 4 are the browser's debugging pipe, and nothing else may keep them.
set -eu
size=$1 port=$2 kind=$3 sound=$4
shift 4
mkdir -p "$HOME"
mkfifo /tmp/display-ready /tmp/windows-ready
[ "$kind" = desktop ] && clipboard=1 || clipboard=0

{
    socat -t 60 "TCP-LISTEN:$port,bind=127.0.0.1,fork,backlog=256,nodelay" UNIX-CONNECT:/space/net/proxy 2>/dev/null &

    [ "$sound" = mute ] || sh /box/sound.sh /space/run 2>/dev/null &

    # FrameRate sets how long a change waits before it is sent. The host compares pictures itself.
    Xtigervnc "$DISPLAY" -geometry "$size" -depth 24 -dpi 96 -displayfd 5 -nolisten tcp -extension GLX \
        -rfbport -1 -rfbunixpath /space/run/display -SecurityTypes None -FrameRate 1000 -CompareFB 0 \
        -SendCutText=$clipboard -AcceptCutText=$clipboard -Log '*:stderr:0' 5>/tmp/display-ready &
    read -r _ </tmp/display-ready

    openbox --sm-disable --config-file "/box/$kind.xml" --startup 'sh -c "echo >/tmp/windows-ready"' 2>/dev/null &
    read -r _ </tmp/windows-ready

    if [ "$kind" = desktop ]; then
        # Xvnc gives each character that the layout lacks a spare key. Without the media keys, there are enough.
        setxkbmap -symbols pc+us
        tint2 -c /space/panel >/dev/null 2>&1 &
        sh /box/terminal.sh -geometry 60x38-0+0 >/dev/null 2>&1 &
    fi
} 3<&- 4>&-

exec "$@"
