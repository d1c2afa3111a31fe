// Speaks the MCP Apps protocol with its host, and offers the destination of a tool's result.

/** @typedef {{ id?: string | number, method?: string, params?: any, result?: any }} Message */

const root = document.documentElement;
const [panel, button, address] = ["main", "button", "code"].map(
  (name) => /** @type {HTMLElement} */ (document.querySelector(name)),
);
const portal = decodeURIComponent(root.dataset.portal ?? "");
const GREETING = 0;
let requests = GREETING;

/** @param {Message} message */
const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

/**
 * The result as its text has it, where every number still has all its digits.
 * @param {{ content?: { text?: string }[], structuredContent?: any }} result
 * @returns {any}
 */
function exactly(result) {
  /** @type {(key: string, value: unknown, context?: { source: string }) => unknown} */
  const keepDigits = (_, value, context) =>
    typeof value === "number" ? new String(context?.source ?? value) : value;
  try {
    return JSON.parse(result.content?.[0]?.text ?? "", keepDigits);
  } catch {
    return result.structuredContent;
  }
}

/**
 * Empty unless the descriptor names a place inside the Portal.
 * @param {{ viewPath?: unknown, query?: unknown } | undefined} descriptor
 * @returns {string}
 */
function destination(descriptor) {
  const [path, query] = [descriptor?.viewPath, descriptor?.query ?? {}];
  const isMap = Object.getPrototypeOf(query) === Object.prototype;
  if (typeof path !== "string" || !isMap || !path.startsWith("/")) return "";
  if (/\/\/|[?#\\\p{Cc}]|\/(\.|%2e){1,2}(\/|$)/iu.test(path)) return "";
  const url = new URL(portal);
  url.pathname = url.pathname.replace(/\/$/, "") + path;
  for (const [name, value] of Object.entries(/** @type {object} */ (query))) {
    const isScalar = typeof value !== "object" || value instanceof String;
    if (value !== null) url.searchParams.append(name, isScalar ? value : JSON.stringify(value));
  }
  return url.href;
}

/** @param {string} url */
function offer(url) {
  address.textContent = url;
  panel.hidden = !url;
  const height = Math.ceil(document.body.getBoundingClientRect().height);
  send({ method: "ui/notifications/size-changed", params: { height } });
}

/** @param {{ theme?: string } | undefined} context */
function adopt(context) {
  if (context?.theme) root.style.colorScheme = context.theme;
}

/** @param {Message} message */
function receive({ id, method, params, result }) {
  if (id === GREETING && result) {
    adopt(result.hostContext);
    send({ method: "ui/notifications/initialized" });
  } else if (method === "ui/notifications/tool-result") {
    offer(params.isError ? "" : destination(exactly(params)?.portal));
  } else if (method === "ui/notifications/tool-cancelled") {
    offer("");
  } else if (method === "ui/notifications/host-context-changed") {
    adopt(params);
  } else if (method === "ping" || method === "ui/resource-teardown") {
    send({ id, result: {} });
  }
}

addEventListener("message", (event) => event.source === parent && receive(event.data));
button.addEventListener("click", () => {
  send({ id: ++requests, method: "ui/open-link", params: { url: address.textContent } });
});
const appInfo = { name: "counterfoil-portal", version: "1" };
send({
  id: GREETING,
  method: "ui/initialize",
  params: { protocolVersion: "2026-01-26", appInfo, appCapabilities: {} },
});
