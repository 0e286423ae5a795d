FROM debian:trixie-slim

RUN apt-get update && apt-get install -y --no-install-recommends \
        python3-venv ca-certificates curl postgresql-client tini chromium chromium-sandbox \
        fonts-liberation fonts-dejavu-core fonts-noto-cjk fonts-noto-color-emoji \
        bubblewrap tigervnc-standalone-server openbox socat xterm tint2 x11-xkb-utils pulseaudio \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --create-home handover \
    && install -d -o handover -m 700 /data

RUN --mount=target=/source \
    /source/scripts/constraints >/tmp/constraints.txt \
    && python3 -m venv /opt/handover \
    && /opt/handover/bin/pip install --no-cache-dir -c /tmp/constraints.txt '/source[s3]'

# Not root, so Chromium keeps its own sandbox.
USER handover
ENV PATH=/opt/handover/bin:$PATH HANDOVER_DATA_DIR=/data
VOLUME /data
EXPOSE 8000 8100
ENTRYPOINT ["tini", "--", "handover"]
CMD ["serve", "--host", "0.0.0.0"]
