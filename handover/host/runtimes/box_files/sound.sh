#!/bin/sh
# A sound server for one browser. Usage: sound.sh FOLDER
# The browser plays to the socket FOLDER/pulse, and the host reads the pipe FOLDER/sound. host/sound.py has the format.
# The server sleeps while nothing plays, and drops what the host does not read.
cd "$1" || exit
# A socket's path may have only 107 bytes, so this shell stays, and its working directory gives the folder a short name.
here=/proc/$$/cwd
export HOME=$here PULSE_RUNTIME_PATH=$here/pulse-state PULSE_STATE_PATH=$here/pulse-state
export DBUS_SESSION_BUS_ADDRESS=disabled: DISPLAY=
pulseaudio -n --daemonize=no --exit-idle-time=-1 --use-pid-file=no --disable-shm=yes \
    --realtime=no --high-priority=no --disallow-module-loading --log-level=0 \
    -L "module-pipe-sink file=$here/sound format=s16le rate=24000 channels=1 use_system_clock_for_timing=yes" \
    -L "module-suspend-on-idle timeout=1" \
    -L "module-native-protocol-unix socket=$here/pulse auth-anonymous=1 auth-cookie-enabled=0" &
wait
