// A static host for dist/, a Chromium, and the user's ways of giving the page a log.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync, statSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml", ".wasm": "application/wasm" };
/** Every test runs under a sub-path, as on GitHub Pages. */
const BASE = "/some/folder/";

export const example = (name) => readFileSync(path.join(ROOT, "web/examples", name), "utf8");
export const binary = (profile, name) => path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", profile, name);

/** What the command line says about this text. */
export function commandLine(input) {
  return JSON.parse(execFileSync(binary("debug", "gputriage"), ["diagnose", "--format", "json"], { input }));
}

function readSite(folder = "") {
  return readdirSync(path.join(ROOT, "dist", folder)).flatMap((name) => {
    const [inSite, onDisk] = [path.posix.join(folder, name), path.join(ROOT, "dist", folder, name)];
    return statSync(onDisk).isDirectory() ? readSite(inSite) : [[inSite, readFileSync(onDisk)]];
  });
}

/** Serves the site from memory, with GitHub Pages' caching. A test may change `files`. */
export async function host() {
  const site = { files: new Map(readSite()), requests: [] };
  const server = createServer((request, response) => {
    const name = request.url.replace(/\?.*/, "").replace(/\/$/, "/index.html").slice(BASE.length);
    const body = request.url.startsWith(BASE) ? site.files.get(name) : undefined;
    site.requests.push(name);
    response.writeHead(body ? 200 : 404, body && { "Content-Type": TYPES[path.extname(name)], "Cache-Control": "max-age=600" });
    response.end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  site.url = `http://127.0.0.1:${server.address().port}${BASE}`;
  site.named = (ending) => [...site.files.keys()].find((name) => name.endsWith(ending));
  site.stop = () => {
    server.close();
    server.closeAllConnections();
  };
  return site;
}

export const MAX_FIRST_VISIT_BYTES = 1_500_000;
/** What the requests so far would have cost on a host that compresses. */
export const gzippedBytesServed = (site) => site.requests.reduce((sum, name) => sum + gzipSync(site.files.get(name)).length, 0);

export function launch() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = process.env.PATH.split(path.delimiter).flatMap((folder) => names.map((name) => path.join(folder, name)));
  const executablePath = process.env.CHROMIUM || onPath.find(existsSync);
  assert.ok(executablePath, "no Chromium on the PATH: install it, or name it in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Returns a function that defines a test with its own host and browser profile. Each such test also
 * fails on an uncaught error, a breach of the content security policy or a request to another origin.
 */
export function suite() {
  let browser;
  before(async () => (browser = await launch()));
  after(() => browser.close());
  return (title, body, { open = true, faults: expected = [], ...options } = {}) =>
    test(title, async () => {
      const site = await host();
      const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], ...options });
      const faults = [];
      context.setDefaultTimeout(60_000);
      context.on("weberror", (error) => faults.push(String(error.error())));
      context.on("console", (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
      context.on("request", (request) => request.url().replace(/^blob:/, "").startsWith(new URL(site.url).origin) || faults.push(request.url()));
      try {
        const page = await context.newPage();
        if (open) await visit(page, site.url);
        await body({ page, site, context });
        assert.deepEqual(faults.filter((fault) => !expected.some((pattern) => pattern.test(fault))), []);
      } finally {
        await context.close();
        site.stop();
      }
    });
}

export async function visit(page, url) {
  await page.goto(url);
  await page.locator("textarea").waitFor();
}

/** Waits until the service worker has saved the page for offline use. */
export const saved = (page) => page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated");

/** Pastes with the keyboard, wherever the focus is. */
export async function paste(page, text) {
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.keyboard.press("ControlOrMeta+V");
}

export async function pasteAnywhere(page, text) {
  await page.evaluate(() => document.activeElement.blur());
  await paste(page, text);
}

/** `files` maps names to contents. */
export const uploads = (files) =>
  Object.entries(files).map(([name, content]) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(content) }));
export const choose = (page, files) => page.locator("input[type=file]").setInputFiles(uploads(files));

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());
export const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
export const showsCause = (page, cause) => shows(page, `[data-verdict=diagnosed] article[data-cause="${cause}"]`);

export async function copied(page, label) {
  await button(page, label).click();
  await shows(page, "button", "Copied");
  return clipboard(page);
}

export async function downloadedJson(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download JSON").click()]);
  return JSON.parse(readFileSync(await download.path(), "utf8"));
}

/** `lines` lines of a healthy training run. */
export const training = (lines, from = 1) =>
  Array.from({ length: lines }, (_, index) => `step ${from + index} | loss ${(2 + Math.sin(index)).toFixed(4)} | lr 3.0e-04 | 18231 tokens/s\n`).join("");
