// Turns print() and embedded PDFs into files. The host's side is pdfs.py.

/* global CHANNEL, probe, report, listen, isSecret */
/* exported saveEmbeddedPdfs */

const MAX_COPY_CHARACTERS = 30_000_000;
const MIN_MS_BETWEEN_PRINTS = 200;
const EMBED_CHECK_MS = 1000;

// 1. print(). The page may change or close right after it, so a copy is made at once.

/**
 * The picture as a data: address, or null if it belongs to another site. The copy has no cookies to fetch it with.
 * @param {HTMLImageElement | HTMLCanvasElement} picture
 */
function inlinePicture(picture) {
  const canvas = document.createElement("canvas");
  const isImage = picture instanceof HTMLImageElement;
  canvas.width = isImage ? picture.naturalWidth : picture.width;
  canvas.height = isImage ? picture.naturalHeight : picture.height;
  if (!canvas.width || !canvas.height) return null;
  try {
    canvas.getContext("2d")?.drawImage(picture, 0, 0);
    return canvas.toDataURL();
  } catch {
    return null;
  }
}

/** @param {CSSStyleSheet} sheet */
function rulesOf(sheet) {
  try {
    const rules = [...sheet.cssRules].map((rule) => rule.cssText).join("\n");
    // An address in a style sheet is relative to the sheet, and the copy has it in the document.
    const absolute = (/** @type {string} */ url) => URL.parse(url, sheet.href ?? document.baseURI)?.href;
    return rules.replace(/url\("(?!data:|#)([^"]*)"\)/g, (_, url) => `url("${absolute(url)}")`);
  } catch {
    return null; // It belongs to another site.
  }
}

/**
 * A copy of a node as it shows now, with no script and no secret field.
 * @param {Node} node
 * @param {Document} inert A document in which nothing loads or runs.
 * @returns {Node[]}
 */
function copyOf(node, inert) {
  /** @param {CSSStyleSheet} sheet */
  const asStyle = (sheet) =>
    Object.assign(inert.createElement("style"), { textContent: rulesOf(sheet), media: sheet.media.mediaText });
  if (!(node instanceof Element)) return node instanceof Text ? [inert.importNode(node)] : [];
  if (node.matches("script, noscript, iframe, frame, embed, object, base, meta, source")) return [];
  if ((node instanceof HTMLStyleElement || node instanceof HTMLLinkElement) && node.sheet) {
    if (node.sheet.disabled) return [];
    if (rulesOf(node.sheet) !== null) return [asStyle(node.sheet)];
  }
  const copy = node instanceof HTMLCanvasElement ? inert.createElement("img") : inert.importNode(node);
  if (node instanceof HTMLImageElement || node instanceof HTMLCanvasElement) {
    for (const attribute of node.attributes) copy.setAttributeNode(inert.importNode(attribute));
    for (const attribute of ["srcset", "loading"]) copy.removeAttribute(attribute);
    copy.setAttribute("src", inlinePicture(node) ?? /** @type {HTMLImageElement} */ (node).src ?? "");
  } else if (node instanceof HTMLInputElement) {
    copy.setAttribute("value", node.value && isSecret(node) ? "••••••" : node.value);
    copy.toggleAttribute("checked", node.checked);
  } else if (node instanceof HTMLTextAreaElement || isSecret(node)) {
    copy.textContent = isSecret(node) ? "••••••" : /** @type {HTMLTextAreaElement} */ (node).value;
  } else {
    if (node instanceof HTMLOptionElement) copy.toggleAttribute("selected", node.selected);
    const copies = (/** @type {Node} */ from) => [...from.childNodes].flatMap((child) => copyOf(child, inert));
    if (node.shadowRoot) {
      const template = copy.appendChild(Object.assign(inert.createElement("template"), { shadowRootMode: "open" }));
      template.content.append(...copies(node.shadowRoot), ...node.shadowRoot.adoptedStyleSheets.map(asStyle));
    }
    for (const child of copies(node)) copy.append(child);
    if (node === document.head) {
      copy.prepend(Object.assign(inert.createElement("base"), { href: document.baseURI }));
      copy.append(...document.adoptedStyleSheets.map(asStyle));
    }
  }
  return [copy];
}

function copyOfPage() {
  const [root] = copyOf(document.documentElement, document.implementation.createHTMLDocument());
  const doctype = document.compatMode === "CSS1Compat" ? "<!doctype html>" : "";
  return (doctype + /** @type {Element} */ (root).outerHTML).slice(0, MAX_COPY_CHARACTERS);
}

let lastPrintAt = -Infinity;
let isAsPrinted = false;
const changesAfterPrinting = new MutationObserver(() => {
  isAsPrinted = false;
  changesAfterPrinting.disconnect();
});

performance.addEventListener(`${CHANNEL} print`, () => {
  if (performance.now() - lastPrintAt < MIN_MS_BETWEEN_PRINTS) return;
  dispatchEvent(new Event("beforeprint"));
  report("print", { title: document.title, copy: copyOfPage() });
  isAsPrinted = true;
  lastPrintAt = performance.now();
  changesAfterPrinting.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  dispatchEvent(new Event("afterprint"));
});

probe.isAsPrinted = () => isAsPrinted;

// 2. A PDF in an <embed> or <object>. With no PDF viewer, Chromium draws a button there and fetches nothing.

probe.download = (url) => {
  const { origin: site, protocol } = new URL(url);
  if (protocol.startsWith("http") && site !== self.origin) {
    // A link cannot download from another site. In a frame, the host takes the PDF as it arrives.
    const frame = Object.assign(document.createElement("iframe"), { src: url, hidden: true });
    frame.onload = () => frame.remove();
    document.documentElement.append(frame);
  } else {
    const download = protocol.startsWith("http") ? "" : "document.pdf";
    Object.assign(document.createElement("a"), { href: url, download }).click();
  }
};

/** @type {Set<string>} */
const savedPdfs = new Set();

function saveEmbeddedPdfs() {
  for (const element of [...document.embeds, ...document.getElementsByTagName("object")]) {
    const url = element instanceof HTMLEmbedElement ? element.src : element.data;
    const isPdf = element.type ? /^application\/pdf/i.test(element.type) : /^[^?#]*\.pdf([?#]|$)/i.test(url);
    if (!isPdf || !/^(https?|blob|data):/.test(url) || savedPdfs.has(url) || !element.checkVisibility()) continue;
    savedPdfs.add(url);
    probe.download(url);
  }
}

listen("DOMContentLoaded", saveEmbeddedPdfs);
setInterval(saveEmbeddedPdfs, EMBED_CHECK_MS);
