// Places the picture in its frame: fitted and centred, or zoomed and panned.
//
// Two kinds of pixel meet here. Page pixels are the remote page's, which are also the canvas's own. Screen pixels are
// this page's CSS pixels. `scale` is the number of screen pixels for one page pixel.

/** @import { PagePoint, PageRect } from "../messages.js" */

/** @typedef {{ clientX: number, clientY: number }} ClientPoint A position in screen pixels, as in a pointer event. */

const MAX_SCALE = 3;
// A field is shown large enough to read, even if that cuts off the end of a wide one.
const MIN_FIELD_SCALE = 0.7;
const MAX_FIELD_SCALE = 1.25;
const FIELD_MARGIN = 16;

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/**
 * Where the picture starts on one axis. It is centred if it fits, and otherwise leaves no gap at either end.
 * @param {number} wanted
 * @param {number} pictureSize
 * @param {number} frameSize
 */
function limitOffset(wanted, pictureSize, frameSize) {
  const spare = frameSize - pictureSize;
  return spare >= 0 ? spare / 2 : clamp(wanted, spare, 0);
}

export class Viewport {
  #frame;
  #canvas;
  #resizeObserver = new ResizeObserver(() => this.layout());
  #zoom = 1; // At 1, the whole picture just fits in the frame.
  // The picture's top left corner, in screen pixels from the frame's.
  #x = 0;
  #y = 0;
  /**
   * The field to keep in view while the frame changes size, as it does when a soft keyboard slides in.
   * It is forgotten as soon as the person pans or zooms.
   * @type {PageRect | null}
   */
  #field = null;

  /**
   * @param {HTMLElement} frame
   * @param {HTMLCanvasElement} canvas
   */
  constructor(frame, canvas) {
    this.#frame = frame;
    this.#canvas = canvas;
    this.#resizeObserver.observe(frame);
  }

  close() {
    this.#resizeObserver.disconnect();
  }

  get #scaleToFit() {
    return Math.min(this.#frame.clientWidth / this.#canvas.width, this.#frame.clientHeight / this.#canvas.height);
  }

  get scale() {
    return this.#scaleToFit * this.#zoom;
  }

  /**
   * @param {ClientPoint} point
   * @returns {PagePoint}
   */
  toPage({ clientX, clientY }) {
    const box = this.#canvas.getBoundingClientRect();
    return {
      x: ((clientX - box.left) * this.#canvas.width) / box.width,
      y: ((clientY - box.top) * this.#canvas.height) / box.height,
    };
  }

  reset() {
    this.#zoom = 1;
    this.#field = null;
    this.layout();
  }

  /**
   * Moves the picture by some screen pixels, and returns the part of the movement for which there was no room.
   * @param {number} dx
   * @param {number} dy
   * @returns {[number, number]}
   */
  pan(dx, dy) {
    const [oldX, oldY] = [this.#x, this.#y];
    this.#field = null;
    this.#x += dx;
    this.#y += dy;
    this.layout();
    return [dx - (this.#x - oldX), dy - (this.#y - oldY)];
  }

  /**
   * Zooms by a factor, and keeps the part of the picture that is under the point in place.
   * @param {ClientPoint} point
   * @param {number} factor
   */
  zoomAt({ clientX, clientY }, factor) {
    const box = this.#frame.getBoundingClientRect();
    const zoom = clamp(this.#zoom * factor, 1, Math.max(1, MAX_SCALE / this.#scaleToFit));
    const growth = zoom / this.#zoom - 1;
    this.#zoom = zoom;
    this.pan((this.#x - (clientX - box.left)) * growth, (this.#y - (clientY - box.top)) * growth);
  }

  /** @param {PageRect} field */
  zoomToField(field) {
    this.#field = field;
    this.layout();
  }

  layout() {
    const frame = this.#frame;
    const canvas = this.#canvas;
    frame.style.setProperty("--ratio", `${canvas.width} / ${canvas.height}`);
    if (!frame.clientWidth || !frame.clientHeight) return;
    if (this.#field) this.#aimAt(this.#field);
    const [width, height] = [canvas.width * this.scale, canvas.height * this.scale];
    this.#x = limitOffset(this.#x, width, frame.clientWidth);
    this.#y = limitOffset(this.#y, height, frame.clientHeight);
    const [left, top] = [Math.round(this.#x), Math.round(this.#y)];
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px`, left: `${left}px`, top: `${top}px` });
  }

  /**
   * Sets the zoom and the position that show a field in the middle of the frame's width, a little above its centre.
   * @param {PageRect} field
   */
  #aimAt({ x, y, width, height }) {
    const { clientWidth, clientHeight } = this.#frame;
    const scale = clamp((clientWidth - 2 * FIELD_MARGIN) / width, MIN_FIELD_SCALE, MAX_FIELD_SCALE);
    this.#zoom = Math.max(1, scale / this.#scaleToFit);
    this.#x = Math.max(FIELD_MARGIN, (clientWidth - width * this.scale) / 2) - x * this.scale;
    this.#y = Math.max(FIELD_MARGIN, (clientHeight - height * this.scale) * 0.45) - y * this.scale;
  }
}
