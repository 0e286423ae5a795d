// Gives the remote page files from the person's own device: chosen in a prompt, or dropped on the picture.

/** @import { Send } from "../messages.js" */
/** @import { Viewport } from "./viewport.js" */
import { post, showToast } from "../forms/post.js";

const MAX_FILES = 500;

/**
 * Uploads files to the space. Resolves to their ids, or to null after showing what went wrong.
 * @param {string} space Its id, which a guest is not told.
 * @param {File[]} files
 */
export async function upload(space, files) {
  if (!space) {
    showToast("A guest cannot give this page a file.");
    return null;
  }
  if (files.length > MAX_FILES) {
    showToast(`A page can be given ${MAX_FILES} files at once, and these are ${files.length}.`);
    return null;
  }
  /** @type {string[]} */
  const ids = [];
  for (const file of files) {
    const form = new FormData();
    form.append("file", file, file.name);
    const response = await post(`/spaces/${space}/files`, form);
    if (!response) return null;
    ids.push((await response.json()).id);
  }
  return ids;
}

/**
 * @param {object} options
 * @param {HTMLCanvasElement} options.canvas
 * @param {Viewport} options.viewport
 * @param {string} options.space
 * @param {Send} options.send
 * @param {() => boolean} options.hasControl
 */
export function forwardDrops({ canvas, viewport, space, send, hasControl }) {
  // Without preventDefault, this browser would open the file in place of the conversation.
  canvas.addEventListener("dragover", (event) => event.preventDefault());
  canvas.addEventListener("drop", async (event) => {
    event.preventDefault();
    const [point, dropped] = [viewport.toPage(event), [...(event.dataTransfer?.files ?? [])]];
    if (!dropped.length) return;
    if (!hasControl()) return showToast("Take control before you give the page a file.");
    if ([...(event.dataTransfer?.items ?? [])].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
      return showToast("A folder cannot be dropped here. Drop its files, or use the page's own button.");
    }
    const files = await upload(space, dropped);
    if (files) send({ type: "drop", ...point, files });
  });
}
