// Reads and writes one origin's storage, in the hidden page of login/storage_page.py. No site's script runs there.
//
// A record's id is the JSON of [database, store, key]. With no store and key, it stands for the database's schema.

/* exported readLocalStorage, writeLocalStorage, listenForWrites, untilWritten, digestRecords, writeRecords */

function readLocalStorage() {
  return Array.from({ length: localStorage.length }, (_, i) => String(localStorage.key(i))).map((key) => [
    key,
    localStorage.getItem(key),
  ]);
}

/**
 * @param {Record<string, string | null>} items An item that is null is removed.
 * @returns {string | null} The last key that this changed, if any.
 */
function writeLocalStorage(items) {
  const changes = Object.entries(items).filter(([key, value]) => localStorage.getItem(key) !== value);
  for (const [key, value] of changes) if (value === null) localStorage.removeItem(key);
  const added = changes.filter(([, value]) => value !== null);
  for (const [key, value] of added) localStorage.setItem(key, String(value));
  return (added.at(-1) ?? changes.at(-1))?.[0] ?? null;
}

/** Notes each key that another hidden page changes, for `untilWritten`. */
function listenForWrites() {
  const written = new Set();
  Reflect.set(globalThis, "written", written);
  addEventListener("storage", (event) => event.url === location.href && written.add(event.key));
  return localStorage.length; // A page hears of changes only once it has used the storage.
}

/** @param {string} key */
async function untilWritten(key) {
  while (!Reflect.get(globalThis, "written").has(key)) {
    await new Promise((resolve) => addEventListener("storage", resolve, { once: true }));
  }
}

// 1. Values as JSON. Everything but a string, a boolean, null and an ordinary number becomes [type, ...content].

/**
 * @typedef {object} Encoder
 * @property {(bytes: Uint8Array<ArrayBuffer>) => string} bytes
 * @property {boolean} lossy It is set if the value holds something that cannot be written back, such as a key that
 *   may not be exported.
 */

/**
 * @param {any} value
 * @param {Encoder} encoder
 * @returns {Promise<unknown>}
 */
async function encode(value, encoder, ancestors = /** @type {unknown[]} */ ([])) {
  if (value === null || ["string", "boolean"].includes(typeof value) || Number.isFinite(value)) return value;
  /** @param {Iterable<unknown>} items */
  const each = (items) => Promise.all([...items].map((item) => encode(item, encoder, [...ancestors, value])));
  const type = Object.prototype.toString.call(value).slice(8, -1);
  if (!ancestors.includes(value)) {
    if (["Undefined", "Number", "BigInt"].includes(type)) return [type, String(value)];
    if (type === "Date") return [type, value.getTime()];
    if (type === "RegExp") return [type, value.source, value.flags];
    if (["Array", "Set", "Map"].includes(type)) return [type, await each(value)];
    if (type === "Object") return [type, await each(Object.entries(value))];
    if (type === "ArrayBuffer") return [type, encoder.bytes(new Uint8Array(value))];
    if (ArrayBuffer.isView(value)) {
      return [type, encoder.bytes(new Uint8Array(value.buffer, value.byteOffset, value.byteLength).slice())];
    }
    if (value instanceof Blob) {
      const { name: filename, lastModified } = /** @type {File} */ (value);
      return [type, encoder.bytes(new Uint8Array(await value.arrayBuffer())), value.type, filename, lastModified];
    }
  }
  encoder.lossy = true;
  return [type, value instanceof CryptoKey ? await fingerprint(value) : ""];
}

/**
 * Tells one key from another, as far as that is possible without exporting it.
 * @param {CryptoKey} key
 */
async function fingerprint(key) {
  const [{ algorithm }, zeros] = [key, new Uint8Array(16)];
  try {
    if (key.extractable) return JSON.stringify(await crypto.subtle.exportKey("jwk", key));
    if (key.usages.includes("encrypt") && algorithm.name.startsWith("AES")) {
      const options = { ...algorithm, iv: zeros, counter: zeros, length: 64 };
      return digestOf(new Uint8Array(await crypto.subtle.encrypt(options, key, zeros)));
    }
    // Other kinds of signature differ each time.
    if (/HMAC|PKCS1|Ed25519/.test(algorithm.name)) {
      return digestOf(new Uint8Array(await crypto.subtle.sign(algorithm, key, zeros)));
    }
  } catch {
    // The key may not be used for that.
  }
  return `${key.type} ${algorithm.name}`;
}

/**
 * @param {any} json
 * @returns {any}
 */
function decode(json) {
  if (!Array.isArray(json)) return json;
  const [type, content, ...more] = json;
  const bytes = () => Uint8Array.from(atob(content), (character) => character.charCodeAt(0)).buffer;
  /** @type {Record<string, () => unknown>} */
  const builders = {
    Undefined: () => undefined,
    Number: () => Number(content),
    BigInt: () => BigInt(content),
    Date: () => new Date(content),
    RegExp: () => new RegExp(content, more[0]),
    Array: () => content.map(decode),
    Set: () => new Set(content.map(decode)),
    Map: () => new Map(content.map(decode)),
    Object: () => Object.fromEntries(content.map(decode)),
    ArrayBuffer: bytes,
    Blob: () => new Blob([bytes()], { type: more[0] }),
    File: () => new File([bytes()], more[1], { type: more[0], lastModified: more[2] }),
  };
  return type in builders ? builders[type]() : new (Reflect.get(globalThis, type))(bytes());
}

/** @param {Uint8Array} bytes */
const base64Of = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

/**
 * Two 32-bit multiplicative hashes. They only have to notice a change, and a page on plain HTTP has no crypto.subtle.
 * @param {Uint8Array} bytes
 */
function digestOf(bytes) {
  let [a, b] = [1, 2];
  for (let i = 0; i < bytes.length; i++) {
    a = Math.imul(a ^ bytes[i], 0x01000193);
    b = Math.imul((b << 5) ^ (b >>> 27) ^ bytes[i], 0x5bd1e995);
  }
  return [a >>> 0, b >>> 0, bytes.length].map((number) => number.toString(36)).join(".");
}

// 2. IndexedDB.

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.addEventListener("success", () => resolve(request.result));
    request.addEventListener("error", () => reject(request.error));
  });

/**
 * Calls `visit` with the id and the value of each schema and record.
 * @param {(id: string, value: unknown) => Promise<void>} visit
 */
async function forEachRecord(visit) {
  for (const { name: databaseName = "" } of await indexedDB.databases()) {
    const database = await resultOf(indexedDB.open(databaseName));
    const stores = [];
    for (const storeName of database.objectStoreNames) {
      const store = database.transaction(storeName).objectStore(storeName);
      const indexes = [...store.indexNames].map((each) => store.index(each));
      stores.push({
        name: storeName,
        options: { keyPath: store.keyPath, autoIncrement: store.autoIncrement },
        indexes: indexes.map((each) => [each.name, each.keyPath, { unique: each.unique, multiEntry: each.multiEntry }]),
      });
      const [keys, values] = await Promise.all([resultOf(store.getAllKeys()), resultOf(store.getAll())]);
      for (const [i, key] of keys.entries()) {
        const keyText = JSON.stringify(await encode(key, { bytes: base64Of, lossy: false }));
        await visit(JSON.stringify([databaseName, storeName, keyText]), values[i]);
      }
    }
    // A connection that is left open would keep the site from upgrading its database.
    database.close();
    await visit(JSON.stringify([databaseName]), { version: database.version, stores });
  }
}

/**
 * A digest of each record, by its id; and for the first few whose digest is not among `known`, their values as JSON.
 * A value is null if it is too large, or cannot be written back.
 * @param {Record<string, string>} known
 * @param {{ records: number, characters: number }} most
 */
async function digestRecords(known, most) {
  /** @type {{ digests: Record<string, string>, changed: Record<string, string | null> }} */
  const found = { digests: {}, changed: {} };
  await forEachRecord(async (id, value) => {
    let size = 0;
    /** @param {Uint8Array} bytes */
    function countAndDigest(bytes) {
      size += bytes.length;
      return digestOf(bytes);
    }
    const encoder = { bytes: countAndDigest, lossy: false };
    const text = JSON.stringify(await encode(value, encoder));
    found.digests[id] = digestOf(new TextEncoder().encode(text));
    if (found.digests[id] === known[id] || most.records-- <= 0) return;
    const fits = !encoder.lossy && text.length + size <= most.characters;
    if (fits) most.characters -= text.length + size;
    found.changed[id] = fits ? JSON.stringify(await encode(value, { bytes: base64Of, lossy: false })) : null;
  });
  return found;
}

/**
 * @param {string} databaseName
 * @param {{ version: number, stores: any[] }} schema
 */
async function createDatabase(databaseName, { version, stores }) {
  const opening = indexedDB.open(databaseName, version);
  opening.onupgradeneeded = () => {
    for (const each of stores.filter((store) => !opening.result.objectStoreNames.contains(store.name))) {
      const store = opening.result.createObjectStore(each.name, each.options);
      for (const [index, keyPath, options] of each.indexes) store.createIndex(index, keyPath, options);
    }
  };
  (await resultOf(opening)).close();
}

/**
 * Writes records by their ids, schemas first, and deletes those whose value is null. One that no longer fits its
 * database is left out.
 * @param {Record<string, string | null>} records
 */
async function writeRecords(records) {
  const all = Object.entries(records).map(([id, text]) => ({ names: JSON.parse(id), text }));
  for (const { names, text } of all.sort((a, b) => a.names.length - b.names.length)) {
    const [databaseName, storeName, key] = names;
    const value = text === null ? null : decode(JSON.parse(text));
    if (storeName === undefined) {
      const change = value ? createDatabase(databaseName, value) : resultOf(indexedDB.deleteDatabase(databaseName));
      await change.catch(() => {});
    } else if ((await indexedDB.databases()).some((each) => each.name === databaseName)) {
      const database = await resultOf(indexedDB.open(databaseName));
      if (database.objectStoreNames.contains(storeName)) {
        const store = database.transaction(storeName, "readwrite").objectStore(storeName);
        if (text === null) store.delete(decode(JSON.parse(key)));
        else store.put(value, store.keyPath === null ? decode(JSON.parse(key)) : undefined);
        await new Promise((resolve) => (store.transaction.oncomplete = store.transaction.onabort = resolve));
      }
      database.close();
    }
  }
}
