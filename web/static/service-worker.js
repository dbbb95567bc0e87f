// Keeps the site for use without a network. Each build has its own cache, and its assets their own
// folder, so a page only ever meets the worker that it was built with.

/** @type {{ build: string, app: string[], reference: string[] }} */
const SITE = JSON.parse(`{{site}}`);

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
// Other copies of the site may share this origin.
const PREFIX = `gputriage ${worker.registration.scope} `;
const CACHE = PREFIX + SITE.build;
/** How long a slow network may take before the kept page is shown. */
const NETWORK_TIMEOUT_MS = 3000;

/** @param {string} path */
const absolute = (path) => new URL(path, worker.registration.scope).href;

async function install() {
  const cache = await caches.open(CACHE);
  await cache.addAll(SITE.app);
  const page = await fetch("./", { cache: "no-cache" });
  if (!(await page.clone().text()).includes(SITE.build)) throw new Error("the site is being replaced");
  await cache.put("./", page);
  await worker.skipWaiting();
}

async function activate() {
  const stale = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(stale.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/** The reference pages are fetched when the first of them is opened, to keep the first load small. */
async function keepReference() {
  const cache = await caches.open(CACHE);
  if (!(await cache.match(SITE.reference[0]))) await cache.addAll(SITE.reference);
}

/**
 * Pages come from the network when it answers, so that a new build shows at once.
 * @param {Request} request
 * @param {string} address
 * @returns {Promise<Response>}
 */
async function page(request, address) {
  const kept = await caches.match(address, { cacheName: CACHE });
  const fresh = fetch(request, { cache: "no-cache" });
  if (!kept) return fresh.catch(() => new Response("You are offline, and this page has not been saved yet.", { status: 503 }));
  /** @type {Promise<Response>} */
  const late = new Promise((resolve) => setTimeout(resolve, NETWORK_TIMEOUT_MS, kept));
  return Promise.race([fresh.then((response) => (response.status < 500 ? response : kept), () => kept), late]);
}

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));
worker.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.mode !== "navigate") {
    event.respondWith(caches.match(request, { cacheName: CACHE }).then((kept) => kept ?? fetch(request)));
    return;
  }
  const address = request.url.replace(/[?#].*/, "").replace(/index\.html$/, "");
  event.respondWith(page(request, address));
  if (SITE.reference.some((path) => absolute(path) === address)) event.waitUntil(keepReference().catch(() => {}));
});
