// Paints picture messages on the canvas, in order. handover/host/picture/wire.py describes the format.

const HEADER_BYTES = 14;

export class Painter {
  #queue = Promise.resolve();
  #generation = 0;

  constructor(canvas, { painted, resized, failed }) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d", { alpha: false });
    Object.assign(this, { painted, resized, failed });
  }

  // Frames from an earlier connection must not land on a newer picture.
  abandon() {
    this.#generation++;
  }

  clear() {
    this.abandon();
    this.context.fillStyle = "#808080";
    this.context.fillRect(0, 0, this.canvas.width, this.canvas.height);
  }

  receive(buffer) {
    const frame = parse(buffer);
    const generation = this.#generation;
    // Decoding starts now, beside any frames ahead of this one.
    const decoding = frame.patches.length ? decode(frame) : null;
    this.#queue = this.#queue
      .then(async () => {
        const image = await decoding;
        if (generation === this.#generation) this.#paint(frame, image);
        image?.close?.();
        this.painted(frame.seq, generation === this.#generation && Boolean(image));
      })
      .catch(() => this.failed());
  }

  #paint({ width, height, shift, moves, patches }, image) {
    const { canvas, context } = this;
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      this.resized();
    }
    if (moves.length) {
      // One clipped copy, so that no move reads what another has just written.
      context.save();
      context.beginPath();
      for (let i = 0; i < moves.length; i += 4) context.rect(...moves.subarray(i, i + 4));
      context.clip();
      context.drawImage(canvas, 0, -shift);
      context.restore();
    }
    for (let i = 0; i < patches.length; i += 6) {
      const [x, y, w, h, imageX, imageY] = patches.subarray(i, i + 6);
      if (image instanceof ImageData) context.putImageData(image, x, y);
      else context.drawImage(image, imageX, imageY, w, h, x, y, w, h);
    }
  }
}

function parse(buffer) {
  const header = new DataView(buffer);
  const moves = new Uint16Array(buffer, HEADER_BYTES, header.getUint16(10, true) * 4);
  const patches = new Uint16Array(buffer, moves.byteOffset + moves.byteLength, header.getUint16(12, true) * 6);
  return {
    seq: header.getUint32(0, true),
    width: header.getUint16(4, true),
    height: header.getUint16(6, true),
    shift: header.getInt16(8, true),
    moves,
    patches,
    image: new Uint8Array(buffer, patches.byteOffset + patches.byteLength),
  };
}

function decode({ image, patches }) {
  if (image[0]) return createImageBitmap(new Blob([image], { type: "image/webp" }), { colorSpaceConversion: "none" });
  const pixels = new ImageData(patches[2], patches[3]);
  pixels.data.fill(255);
  image
    .subarray(2 + image[1] * 3)
    .forEach((colour, i) => pixels.data.set(image.subarray(2 + colour * 3, 5 + colour * 3), i * 4));
  return pixels;
}
