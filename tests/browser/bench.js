// Measures the page against its speed targets. `make bench-page` runs this.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import path from "node:path";

import { binary, example, host, launch, paste, shows, training, visit } from "./harness.js";

const RUNS = 5;
// Not the example that the page warms up with.
const FAILURE = example("ranks-crash.log");
const log = (bytes) => training(Math.ceil(bytes / 50)).slice(0, bytes - FAILURE.length - 1) + "\n" + FAILURE;
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

const folder = mkdtempSync(path.join(tmpdir(), "gputriage-"));
const large = path.join(folder, "large.log");
writeFileSync(large, log(100e6));
const [site, browser] = await Promise.all([host(), launch()]);

/** Times a fresh page from the input's event to the frame that shows the verdict. */
async function measure(give, afterwards = async () => {}) {
  const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] });
  const page = await context.newPage();
  await visit(page, site.url);
  // A person takes a moment to find their log.
  await page.waitForTimeout(1500);
  await page.evaluate(() => {
    let start;
    window.longestTask = 0;
    new PerformanceObserver((list) => (window.longestTask = Math.max(window.longestTask, ...list.getEntries().map((task) => task.duration))))
      .observe({ type: "longtask" });
    for (const kind of ["paste", "change"]) addEventListener(kind, () => (start ??= performance.now()), true);
    window.shown = new Promise((resolve) => {
      const painted = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
      new MutationObserver(() => document.querySelector("[data-verdict=diagnosed]") && painted())
        .observe(document.body, { subtree: true, childList: true });
    });
  });
  await give(page);
  const time = await page.evaluate(() => window.shown);
  await afterwards(page);
  const longestTask = await page.evaluate(() => window.longestTask);
  await context.close();
  return { time, longestTask };
}

async function browse(page) {
  await shows(page, ".row.cause");
  await page.getByLabel("Fold the noise").uncheck();
  await page.locator(".log").hover();
  for (let turn = 0; turn < 30; turn++) await page.mouse.wheel(0, -20_000);
  await page.getByLabel("Search the log").fill("step 1234567 ");
  await shows(page, ".row.current", "step 1234567");
}

const [native, big, small] = [[], [], []];
try {
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    execFileSync(binary("release", "gputriage"), ["diagnose", large]);
    native.push(performance.now() - start);
    big.push(await measure((page) => page.locator("input[type=file]").setInputFiles(large), browse));
    small.push(await measure((page) => page.locator("textarea").click().then(() => paste(page, log(40e3)))));
  }
} finally {
  await browser.close();
  site.stop();
  rmSync(folder, { recursive: true });
}

const time = (runs) => median(runs.map((run) => run.time));
const longest = Math.max(...big.map((run) => run.longestTask));
console.log(`Chromium ${browser.version()}, ${cpus().length} x ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}, median of ${RUNS}`);
console.log(`100 MB, native: ${median(native).toFixed(0)} ms`);
console.log(`100 MB, page: ${time(big).toFixed(0)} ms, ${(time(big) / median(native)).toFixed(2)} times native (target: 3)`);
console.log(`100 MB, longest main-thread task in any run: ${longest ? `${longest} ms` : "under 50 ms"} (target: 100)`);
console.log(`40 kB, paste to diagnosis on screen: ${time(small).toFixed(0)} ms (target: 100)`);
