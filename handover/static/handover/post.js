// Posting to the server, and telling the person when it refuses.

let hiding = 0;

function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  element.hidden = false;
  element.popover = "manual"; // The top layer, so that it shows above an expanded viewer.
  element.togglePopover(false);
  element.togglePopover(true);
  clearTimeout(hiding);
  hiding = setTimeout(() => (element.hidden = true), 6000);
}

// Resolves to the response, or to null after showing why it failed.
export async function post(path, body) {
  const json = body && !(body instanceof FormData);
  const headers = {
    Accept: "application/json",
    "X-CSRFToken": document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "",
    ...(json && { "Content-Type": "application/json" }),
  };
  try {
    const response = await fetch(path, { method: "POST", headers, body: json ? JSON.stringify(body) : body });
    if (response.redirected || response.status === 401) location.reload();
    else if (response.ok) return response;
    else toast((await response.json().catch(() => null))?.detail ?? "That did not work. Reload the page.");
  } catch {
    toast("The server cannot be reached. Try again in a moment.");
  }
  return null;
}
