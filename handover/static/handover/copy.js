// Unlike navigator.clipboard, this also works on a server that is reached over plain http.
export function copyNow(text) {
  const fill = (event) => (event.preventDefault(), event.clipboardData.setData("text/plain", text));
  document.addEventListener("copy", fill, { once: true });
  document.execCommand("copy");
}
