// The web APIs that end in a window of the browser's own, which neither the agent nor a person could use.
//
// This is the host's only script in the page's own world, so it holds nothing that a page may not know or do. It talks
// to the probe by events on `performance`, which unlike the window keeps its listeners through document.open().

/* global CHANNEL */

/**
 * Replaces a function with a proxy of it, which keeps its name and its length.
 * @param {any} owner
 * @param {string} property
 * @param {(original: () => any, args: any[]) => unknown} replacement
 */
function intercept(owner, property, replacement) {
  if (typeof owner?.[property] !== "function") return;
  owner[property] = new Proxy(owner[property], {
    apply: (original, self, args) => replacement(() => Reflect.apply(original, self, args), args),
  });
}

// A page may replace these with versions of its own.
const tellProbe = performance.dispatchEvent.bind(performance);
const hearProbe = performance.addEventListener.bind(performance);
const queryPermission = navigator.permissions?.query.bind(navigator.permissions);

intercept(globalThis, "print", () => void tellProbe(new Event(`${CHANNEL} print`)));

// 1. Permissions. Each call goes on once its permission is decided, and the browser then allows or refuses it.

/** @param {string} permission */
async function decided(permission) {
  const { state } = await queryPermission({ name: /** @type {PermissionName} */ (permission) });
  if (state !== "prompt") return;
  await new Promise((resolve) => {
    hearProbe(`${CHANNEL} ${permission}`, resolve, { once: true });
    tellProbe(new CustomEvent(`${CHANNEL} ask`, { detail: permission }));
  });
}

intercept(globalThis.Notification, "requestPermission", (call) => decided("notifications").then(call));
intercept(globalThis.PushManager?.prototype, "subscribe", (call) => decided("notifications").then(call));
intercept(Navigator.prototype, "requestMIDIAccess", (call) => decided("midi").then(call));
intercept(globalThis.MediaDevices?.prototype, "getUserMedia", async (call, [wanted]) => {
  if (wanted?.video) await decided("camera");
  if (wanted?.audio) await decided("microphone");
  return call();
});
intercept(Geolocation.prototype, "getCurrentPosition", (call) => void decided("geolocation").then(call));

// A watch's id is due at once, so the page gets one of ours, which stands for the browser's.
/** @type {Map<number, number>} */
const watches = new Map();
const clearWatch = navigator.geolocation.clearWatch.bind(navigator.geolocation);
let lastWatch = 0;
intercept(Geolocation.prototype, "watchPosition", (call) => {
  const id = ++lastWatch;
  watches.set(id, 0);
  decided("geolocation").then(() => watches.has(id) && watches.set(id, call()));
  return id;
});
intercept(Geolocation.prototype, "clearWatch", (_, [id]) => {
  clearWatch(watches.get(id) ?? 0);
  watches.delete(id);
});

// 2. showOpenFilePicker(). The DevTools protocol can answer only a file input, so one stands in for it.

/** @param {File} file */
function handleOf(file) {
  const members = {
    kind: "file",
    name: file.name,
    getFile: async () => file,
    isSameEntry: async (/** @type {unknown} */ other) => other === handle,
    queryPermission: async ({ mode = "read" } = {}) => (mode === "read" ? "granted" : "denied"),
    requestPermission: async ({ mode = "read" } = {}) => (mode === "read" ? "granted" : "denied"),
    createWritable: () => Promise.reject(new DOMException("The file is read-only.", "NotAllowedError")),
  };
  /** @type {FileSystemFileHandle} */
  const handle = Object.create(FileSystemFileHandle.prototype, Object.getOwnPropertyDescriptors(members));
  return handle;
}

intercept(globalThis, "showOpenFilePicker", (call, [options]) => {
  if (!navigator.userActivation.isActive) return call(); // The browser refuses this in its own words.
  return new Promise((resolve, reject) => {
    const input = Object.assign(document.createElement("input"), { type: "file", multiple: !!options?.multiple });
    input.onchange = () => resolve([...(input.files ?? [])].map(handleOf));
    input.oncancel = () => reject(new DOMException("The user aborted a request.", "AbortError"));
    input.click();
  });
});

// 3. Passkeys. A request goes on once passkeys.py has set up the authenticator that is to answer or refuse it.

for (const method of ["create", "get"]) {
  intercept(globalThis.CredentialsContainer?.prototype, method, async (call, [options]) => {
    if (!options?.publicKey) return call();
    const { authenticatorSelection, allowCredentials = [] } = options.publicKey;
    /** @param {PublicKeyCredentialDescriptor} allowed */
    const isKey = ({ transports }) => transports?.length && !transports.includes("internal");
    const wantsKey =
      authenticatorSelection?.authenticatorAttachment === "cross-platform" ||
      (allowCredentials.length > 0 && [...allowCredentials].every(isKey));
    await new Promise((resolve) => {
      hearProbe(`${CHANNEL} passkey ready`, resolve, { once: true });
      tellProbe(new CustomEvent(`${CHANNEL} passkey`, { detail: `${method} ${wantsKey ? "key" : ""}` }));
    });
    return call();
  });
}
