// Runs in the page of every viewer that picture.py compares, so that all of them are measured in the same way.
// It counts picture bytes, paints and screenfuls painted, and times a key press from its event to the draw call that
// puts the new letter on the visible canvas.
// picture.py sets `meter.field` to the text field's x, y, width and height.

window.meter = { bytes: 0, paints: 0, screens: 0, latency: null };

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

function countDarkPixels() {
  const { data } = document
    .querySelector("canvas")
    .getContext("2d")
    .getImageData(...meter.field);
  let dark = 0;
  for (let i = 0; i < data.length; i += 4) dark += data[i + 1] < 128;
  return dark;
}

// Call this before each key press. `meter.latency` is null until the letter has been drawn.
meter.arm = () => {
  meter.latency = null;
  pressed = { darkPixels: countDarkPixels(), at: null };
};
addEventListener("keydown", () => pressed && (pressed.at ??= performance.now()), true);

for (const name of ["drawImage", "putImageData"]) {
  const draw = CanvasRenderingContext2D.prototype[name];
  CanvasRenderingContext2D.prototype[name] = function (...args) {
    draw.apply(this, args);
    if (!this.canvas.isConnected) return;
    const [width, height] = args.length === 9 ? args.slice(7) : [args[0].width, args[0].height];
    meter.screens += (width * height) / (this.canvas.width * this.canvas.height);
    if (drawnAt === null) queueMicrotask(afterPaint);
    drawnAt = performance.now();
  };
}

// This runs once after a batch of draw calls. A letter has appeared if the field has clearly more dark pixels.
function afterPaint() {
  meter.paints++;
  if (pressed?.at && countDarkPixels() > pressed.darkPixels + 8) {
    meter.latency = drawnAt - pressed.at;
    pressed = null;
  }
  drawnAt = null;
}
