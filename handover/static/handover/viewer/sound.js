// The Sound button, and playing what the remote page plays. handover/host/sound.py describes the samples.

/** @import { Send } from "../messages.js" */

const SAMPLE_RATE = 24_000;
// Playing starts this many seconds late, so that a piece which is delayed on its way leaves no gap.
const CUSHION = 0.2;
const LONGEST_BACKLOG = 1.5;

export class Speaker {
  #button;
  #send;
  /** @type {AudioContext | null} It exists while the sound is on. */
  #context = null;
  #playsUntil = 0;

  /**
   * @param {HTMLButtonElement} button
   * @param {Send} send
   */
  constructor(button, send) {
    this.#button = button;
    this.#send = send;
    // A browser plays sound only for a context that was made during a click.
    button.addEventListener("click", () => (this.#context ? this.stop() : this.#start()));
  }

  /** Tells the server whether to send sound. A new connection has to be told again. */
  announce() {
    this.#button.setAttribute("aria-pressed", String(Boolean(this.#context)));
    this.#send({ type: "listen", on: Boolean(this.#context) });
  }

  stop() {
    if (!this.#context) return;
    this.#context.close();
    this.#context = null;
    this.announce();
  }

  /** @param {string} base64 */
  play(base64) {
    const context = this.#context;
    if (!context || this.#playsUntil > context.currentTime + LONGEST_BACKLOG) return;
    const samples = new Int16Array(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)).buffer);
    const buffer = context.createBuffer(1, samples.length, SAMPLE_RATE);
    buffer.getChannelData(0).set(Float32Array.from(samples, (sample) => sample / 0x8000));
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    if (this.#playsUntil <= context.currentTime) this.#playsUntil = context.currentTime + CUSHION;
    source.start(this.#playsUntil);
    this.#playsUntil += buffer.duration;
  }

  #start() {
    // Without this, an iPhone whose ringer is off would play nothing.
    if ("audioSession" in navigator) Object.assign(Object(navigator.audioSession), { type: "playback" });
    this.#context = new AudioContext({ sampleRate: SAMPLE_RATE });
    this.#playsUntil = 0;
    this.announce();
  }
}
