/**
 * The token that the server expects with a post. It is read anew each time, because the one in a page's forms goes
 * stale when the person signs in from another tab. The server only compares it with its cookie, so if the cookie is
 * gone, any new value will do.
 */
export function csrfToken() {
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1];
  if (token) return token;
  const fresh = randomWord();
  document.cookie = `csrftoken=${fresh}; Path=/; SameSite=Lax${location.protocol === "https:" ? "; Secure" : ""}`;
  return fresh;
}

/** 32 random letters and digits. */
export function randomWord() {
  return [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
