// Places the picture in its frame: fitted and centred, or zoomed and panned.
//
// Two kinds of pixel meet here. Page pixels are the remote page's CSS pixels, and screen pixels are this page's.
// `scale` is the number of screen pixels for one page pixel. The canvas may have up to two of its own for each.

/** @import { PageLayout, PagePoint, PageRect } from "../messages.js" */

/** @typedef {{ clientX: number, clientY: number }} ClientPoint A position in screen pixels, as in a pointer event. */

const MAX_SCALE = 3;
// A field is shown large enough to read, even if that cuts off the end of a wide one.
const MIN_FIELD_SCALE = 0.7;
const MAX_FIELD_SCALE = 1.25;
const FIELD_MARGIN = 16;
const MIN_LABEL_SCALE = 0.55;

/** @typedef {PageRect & { label?: PagePoint | null }} LabelledRect */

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
   * @type {LabelledRect | null}
   */
  #field = null;
  /** @type {PageLayout | null} */
  #pageLayout = null;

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

  /** @param {PageLayout | null} pageLayout */
  setPageLayout(pageLayout) {
    if (JSON.stringify(pageLayout) === JSON.stringify(this.#pageLayout)) return;
    this.#pageLayout = pageLayout;
    this.reset();
  }

  // A layout is announced before its first picture, so it counts only once the canvas has its width.
  get #shownLayout() {
    const layout = this.#pageLayout;
    return layout && Math.abs(layout.width * layout.ratio - this.#canvas.width) <= 1 ? layout : null;
  }

  get pageSize() {
    const ratio = this.#shownLayout?.ratio ?? 1;
    return { width: this.#canvas.width / ratio, height: this.#canvas.height / ratio };
  }

  // A page that was laid out for this screen keeps its size when a keyboard shortens the frame, and pans instead.
  get #scaleToFit() {
    const { width, height } = this.pageSize;
    const toFitWidth = this.#frame.clientWidth / width;
    return this.#shownLayout?.fitted ? toFitWidth : Math.min(toFitWidth, this.#frame.clientHeight / height);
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
      x: ((clientX - box.left) * this.pageSize.width) / box.width,
      y: ((clientY - box.top) * this.pageSize.height) / box.height,
    };
  }

  reset() {
    this.#zoom = 1;
    this.#x = this.#y = 0;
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

  /** @param {LabelledRect} field */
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
    const [width, height] = [this.pageSize.width * this.scale, this.pageSize.height * this.scale];
    this.#x = limitOffset(this.#x, width, frame.clientWidth);
    this.#y = limitOffset(this.#y, height, frame.clientHeight);
    const [left, top] = [Math.round(this.#x), Math.round(this.#y)];
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px`, left: `${left}px`, top: `${top}px` });
  }

  /**
   * Sets the zoom and the position that show a field with its label, in the middle of the frame's width and a little
   * above its centre.
   * @param {LabelledRect} field
   */
  #aimAt({ x, y, width, height, label }) {
    const { clientWidth, clientHeight } = this.#frame;
    const room = clientWidth - 2 * FIELD_MARGIN;
    // A label that is so far away that it would push the field out of view is left out.
    const isNear = label && -label.x * MIN_LABEL_SCALE < room * 0.7 && -label.y < clientHeight / 2;
    const [left, above] = isNear ? [Math.max(0, -label.x), Math.max(0, -label.y)] : [0, 0];
    const scale = clamp(room / (left + width), left ? MIN_LABEL_SCALE : MIN_FIELD_SCALE, MAX_FIELD_SCALE);
    this.#zoom = this.#shownLayout?.fitted ? 1 : Math.max(1, scale / this.#scaleToFit);
    this.#x = Math.max(FIELD_MARGIN, (clientWidth - (left + width) * this.scale) / 2) - (x - left) * this.scale;
    this.#y = Math.max(FIELD_MARGIN, (clientHeight - (above + height) * this.scale) * 0.45) - (y - above) * this.scale;
  }
}
