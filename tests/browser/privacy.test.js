// What the site loads, what it may contact, and how it behaves without a network.

import assert from "node:assert/strict";

import { button, choose, example, gzippedBytesServed, host, pasteAnywhere, saved, shows, showsCause, test, visit } from "./harness.js";

const BUILD = example("deepspeed-build.log");
const GBK = Buffer.concat([Buffer.from(BUILD), Buffer.from([0xb4, 0xed, 0xce, 0xf3, 0x0a])]);
/** A little above today's size. `make bench-page` holds the target, which is lower. */
const FIRST_VISIT_CEILING = 2_050_000;
const CAUSE = "toolkit-too-old-for-gpu";

test("the first visit does not grow unnoticed, and a diagnosis loads nothing", async ({ page, site }) => {
  const total = gzippedBytesServed(site);
  console.log(`first visit: ${Math.round(total / 1000)} kB gzipped`);
  assert.ok(site.requests.includes(site.named("app.wasm")));
  assert.ok(total <= FIRST_VISIT_CEILING, `${total} bytes`);

  site.requests.length = 0;
  for (const title of await page.locator(".examples button").allTextContents()) {
    await button(page, title).click();
    await shows(page, ".preview");
  }
  await choose(page, { "run.log": `错误 █\n${example("own-bug.log")}` });
  await shows(page, ".viewer:has([aria-label*='run.log']) .row.error", "KeyError");
  await choose(page, { "gbk.log": GBK });
  await showsCause(page, CAUSE);
  assert.deepEqual(site.requests, []);
}, {});

test("the policy keeps the page and its worker from any other origin", async ({ page }) => {
  const other = await host();
  try {
    await pasteAnywhere(page, BUILD);
    await showsCause(page, CAUSE);
    for (const place of [page, page.workers()[0]]) {
      const outcome = await place.evaluate((url) => fetch(url, { mode: "no-cors" }).then(() => "sent", () => "refused"), other.url);
      assert.equal(outcome, "refused");
    }
    assert.deepEqual(other.requests, []);
  } finally {
    other.stop();
  }
}, { faults: [/connect-src|Refused to connect/] });

test("markup in a log or a file's name stays text", async ({ page }) => {
  const markup = "<img src=x id=injected><b id=injected>bold</b>";
  await choose(page, { [`${markup}.log`]: example("own-bug.log").replace("'labels'", markup) });
  for (const place of [".quoted", ".row.error", ".preview", ".file", ".place"]) await shows(page, place, markup);
  await page.getByLabel("Search the log").fill("<img src");
  await shows(page, ".row mark", "<img src");
  assert.equal(await page.locator("#injected").count(), 0);
});

test("after one visit to any page, every page and every kind of input works with the host gone", async ({ page, site, context }) => {
  await page.goto(`${site.url}causes/${CAUSE}.html`);
  await saved(page);
  console.log(`saved for offline use: ${Math.round(gzippedBytesServed(site) / 1000)} kB gzipped`);
  site.stop();
  const session = await context.newCDPSession(page);
  await session.send("Network.clearBrowserCache");
  const kept = new Set(JSON.parse(site.files.get(site.named("pages.json"))).map(([path]) => path.replace(/\/$/, "/index.html")));
  assert.deepEqual([...site.files.keys()].filter((name) => name.endsWith(".html") && !kept.has(name)), ["index.html"]);
  for (const [path, heading] of [["causes/", /cause/i], ["causes/gpu-out-of-memory.html", /memory/i], ["compatibility/index.html", /\w/]]) {
    await page.goto(site.url + path);
    await shows(page, "h1", heading);
  }
  await visit(page, `${site.url}index.html?again`);
  await choose(page, { "gbk.log": GBK });
  await showsCause(page, CAUSE);
}, { open: false, serviceWorkers: "allow" });

test("after a new build, the page and its worker both come from it", async ({ page, site }) => {
  await saved(page);
  const old = site.named("app.wasm").split("/")[0];
  const renamed = (text) => text.replaceAll(old, "app-next");
  site.files = new Map([...site.files].map(([name, body]) => [renamed(name), name.includes(".wasm") ? body : renamed(body.toString())]));

  await visit(page, site.url);
  await pasteAnywhere(page, BUILD);
  await showsCause(page, CAUSE);
  const loaded = await page.evaluate(() => performance.getEntriesByType("resource").map((entry) => entry.name));
  assert.ok(loaded.includes(`${site.url}app-next/app.wasm`));
  assert.deepEqual(loaded.filter((address) => address.includes(old)), []);

  await page.evaluate(async () => (await navigator.serviceWorker.getRegistration()).update());
  while ((await page.evaluate(() => caches.keys())).some((name) => name.endsWith(old))) await page.waitForTimeout(100);
  site.stop();
  await visit(page, site.url);
  await pasteAnywhere(page, BUILD);
  await showsCause(page, CAUSE);
}, { serviceWorkers: "allow" });

test("a page whose wasm does not load says so", async ({ page, site, context }) => {
  const session = await context.newCDPSession(page);
  const name = site.named("app.wasm");
  for (const [body, reason] of [[site.files.get(name).subarray(0, 9999), "WebAssembly.compile"], [undefined, "HTTP 404"]]) {
    site.files.set(name, body);
    await session.send("Network.clearBrowserCache");
    await page.goto(site.url);
    await shows(page, "[role=alert]", new RegExp(`WebAssembly did not load .*${reason}`));
  }
}, { open: false });

test("an engine that stops says so, and the log survives until it runs again", async ({ page }) => {
  await pasteAnywhere(page, "step 1\n");
  await shows(page, ".row .text", "step 1");
  await page.workers()[0].evaluate(() => void (self.onmessage = () => reportError("out of memory")));
  await page.locator("textarea").fill(BUILD);
  await shows(page, "[role=alert]", /engine stopped .*out of memory/);
  await button(page, "Try again").click();
  await showsCause(page, CAUSE);
}, { faults: [/out of memory/] });
