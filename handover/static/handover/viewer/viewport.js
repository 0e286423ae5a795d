// Where the picture sits in its frame: fitted, or zoomed and panned.

const MAX_SCALE = 3;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Viewport {
  #zoom = 1; // 1 fits the whole picture
  #x = 0;
  #y = 0;
  #field = null; // kept in view as the frame changes size, until the person moves the view

  constructor(frame, canvas) {
    Object.assign(this, { frame, canvas });
    this.observer = new ResizeObserver(() => this.layout());
    this.observer.observe(frame);
  }

  get #fit() {
    return Math.min(this.frame.clientWidth / this.canvas.width, this.frame.clientHeight / this.canvas.height);
  }

  get scale() {
    return this.#fit * this.#zoom;
  }

  // A pointer event's place in the page's own pixels.
  toPage({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    return {
      x: ((clientX - box.left) * this.canvas.width) / box.width,
      y: ((clientY - box.top) * this.canvas.height) / box.height,
    };
  }

  reset() {
    this.#zoom = 1;
    this.#field = null;
    this.layout();
  }

  // Returns the part of the movement that the picture had no room for.
  pan(dx, dy) {
    const [x, y] = [this.#x, this.#y];
    this.#field = null;
    this.#x += dx;
    this.#y += dy;
    this.layout();
    return [dx - (this.#x - x), dy - (this.#y - y)];
  }

  zoomAt({ clientX, clientY }, factor) {
    const box = this.frame.getBoundingClientRect();
    const zoom = clamp(this.#zoom * factor, 1, Math.max(1, MAX_SCALE / this.#fit));
    const growth = zoom / this.#zoom - 1;
    this.#zoom = zoom;
    this.pan((this.#x - (clientX - box.left)) * growth, (this.#y - (clientY - box.top)) * growth);
  }

  show(field) {
    this.#field = field;
    this.layout();
  }

  layout() {
    const { canvas, frame } = this;
    frame.style.setProperty("--ratio", `${canvas.width} / ${canvas.height}`);
    if (!frame.clientWidth || !frame.clientHeight) return;
    if (this.#field) {
      const { x, y, width, height } = this.#field;
      // Large enough to read, even if the end of a wide field is cut off.
      this.#zoom = Math.max(1, clamp((frame.clientWidth - 32) / width, 0.7, 1.25) / this.#fit);
      this.#x = Math.max(16, (frame.clientWidth - width * this.scale) / 2) - x * this.scale;
      this.#y = Math.max(16, (frame.clientHeight - height * this.scale) * 0.45) - y * this.scale;
    }
    const [width, height] = [canvas.width * this.scale, canvas.height * this.scale];
    const place = (at, size, room) => (size <= room ? (room - size) / 2 : clamp(at, room - size, 0));
    this.#x = place(this.#x, width, frame.clientWidth);
    this.#y = place(this.#y, height, frame.clientHeight);
    const [left, top] = [Math.round(this.#x), Math.round(this.#y)];
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px`, left: `${left}px`, top: `${top}px` });
  }
}
