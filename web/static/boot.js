// Loads the wasm module, and says so if that fails.

/* global wasm_bindgen -- from app.js, which the page loads first */

const root = /** @type {HTMLElement} */ (document.getElementById("app"));

/**
 * @param {string} name
 * @returns {Promise<Response>}
 */
async function asset(name) {
  const response = await fetch(new URL(name, import.meta.url));
  if (!response.ok) throw new Error(`${name}: HTTP ${response.status}`);
  return response;
}

/**
 * A worker made from a blob inherits the page's content security policy. One loaded from
 * a URL gets its policy from HTTP headers, which a static host does not send.
 * @param {string} bindings
 * @param {WebAssembly.Module} module
 * @returns {Worker}
 */
function spawnWorker(bindings, module) {
  const start = "\nonmessage = ({ data }) => { wasm_bindgen.initSync({ module: data }); wasm_bindgen.serve(); };";
  const worker = new Worker(URL.createObjectURL(new Blob([bindings, start], { type: "text/javascript" })));
  worker.postMessage(module);
  return worker;
}

// A paste that comes while the page is loading is handed over afterwards.
const early = new DataTransfer();
/** @param {ClipboardEvent} event */
const keep = (event) => early.setData("text/plain", event.clipboardData?.getData("text/plain") ?? "");
addEventListener("paste", keep);

try {
  const [module, bindings] = await Promise.all([
    // `compileStreaming` would fail on a host that does not know wasm's media type.
    asset("app.wasm").then((response) => response.arrayBuffer()).then((bytes) => WebAssembly.compile(bytes)),
    asset("app.js").then((response) => response.text()),
  ]);
  await wasm_bindgen({ module_or_path: module });
  wasm_bindgen.mount(root, () => spawnWorker(bindings, module), root.dataset.rulesRepository ?? "");
  setTimeout(() => dispatchEvent(new ClipboardEvent("paste", { clipboardData: early })));
} catch (error) {
  const notice = document.createElement("p");
  notice.className = "notice bad";
  notice.setAttribute("role", "alert");
  notice.textContent =
    `The page’s WebAssembly did not load (${error instanceof Error ? error.message : error}). ` +
    "Reload the page, or use a current browser with WebAssembly turned on. The list of causes works without it.";
  root.replaceChildren(notice);
}
removeEventListener("paste", keep);

export {};
