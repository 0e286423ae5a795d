// Puppeteer hands off over CDP alone. Usage: with_puppeteer.mjs URL

import puppeteer from "puppeteer-core";

async function post(path, body) {
  const { HANDOVER_URL, HANDOVER_TOKEN } = process.env;
  const headers = { Authorization: `Bearer ${HANDOVER_TOKEN}` };
  return (await fetch(`${HANDOVER_URL}/api/v1${path}`, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

await post("/spaces", { name: "portal" });
const { url } = await post("/spaces/portal/cdp");

const browser = await puppeteer.connect({ browserWSEndpoint: url, defaultViewport: null });
const page = await browser.newPage();
await page.goto(process.argv[2]);

const cdp = await page.createCDPSession();
const ended = new Promise((resolve) => cdp.once("Cloudflare.handoffComplete", resolve));
await cdp.send("Cloudflare.handoff", { instructions: "Please sign in", reason: "auth", timeout: 600_000 });
const { success, reason } = await ended;
if (!success) throw new Error(`The hand-off was ${reason}.`);

await page.locator("::-p-text(Show all)").click();
console.log(await page.$eval("body", (body) => body.innerText));
await browser.close();
