// Runs in every contender's viewer page, and times them all alike: from the key event to the draw call
// that puts the new letter on the visible canvas.

window.meter = { bytes: 0, paints: 0, latency: null };

window.WebSocket = new Proxy(WebSocket, {
  construct(Original, args) {
    const socket = new Original(...args);
    socket.addEventListener("message", ({ data }) => {
      const isPicture = typeof data !== "string" || data.includes('"frame"');
      if (isPicture) meter.bytes += data.byteLength ?? data.size ?? data.length;
    });
    return socket;
  },
});

let pressed = null;
let drawnAt = null;

function ink() {
  const { data } = document
    .querySelector("canvas")
    .getContext("2d")
    .getImageData(...meter.field);
  let dark = 0;
  for (let i = 0; i < data.length; i += 4) dark += data[i + 1] < 128;
  return dark;
}

meter.arm = () => {
  meter.latency = null;
  pressed = { ink: ink(), at: null };
};
addEventListener("keydown", () => pressed && (pressed.at ??= performance.now()), true);

for (const name of ["drawImage", "putImageData"]) {
  const draw = CanvasRenderingContext2D.prototype[name];
  CanvasRenderingContext2D.prototype[name] = function (...args) {
    draw.apply(this, args);
    if (!this.canvas.isConnected) return;
    if (drawnAt === null) queueMicrotask(painted);
    drawnAt = performance.now();
  };
}

function painted() {
  meter.paints++;
  if (pressed?.at && ink() > pressed.ink + 8) {
    meter.latency = drawnAt - pressed.at;
    pressed = null;
  }
  drawnAt = null;
}
