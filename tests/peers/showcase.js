// An MCP server of both eras that uses every feature, under the names that the conformance suite
// expects.
//
// Usage: node showcase.js stdio|http
import http from "node:http";
import readline from "node:readline";
import { completions, lists, prompts, resources, tools } from "./showcase-offers.js";

const HOP = "io.modelcontextprotocol/";
const capabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  logging: {},
  completions: {},
};

/** Each has `send`, the `uris` that it follows, and the `_meta` of its notifications. */
const listeners = new Set();
/** The legacy era's one client. */
const session = { uris: new Set(), send: () => {} };
const awaited = new Map();
listeners.add(session);

function announce(method, params = {}) {
  for (const { send, uris, _meta } of listeners) {
    if (!params.uri || uris.has(params.uri)) send({ method, params: { ...params, _meta } });
  }
}

function askByRequest(send, request) {
  const id = `question-${Math.random()}`;
  send({ id, ...request });
  return new Promise((resolve, reject) => {
    awaited.set(id, ({ result, error }) => (error ? reject(error) : resolve(result)));
  });
}

/** What a tool or a prompt is given. */
function context(params, send, isModern) {
  const meta = params._meta ?? {};
  const known = { ...JSON.parse(params.requestState ?? "{}"), ...params.inputResponses };
  return {
    args: params.arguments ?? {},
    abilities: isModern ? meta[`${HOP}clientCapabilities`] : session.abilities,
    announce,
    followed: () => [...listeners].flatMap(({ uris }) => [...uris]),
    log(level, data) {
      const isWanted = !isModern || meta[`${HOP}logLevel`];
      if (isWanted) send({ method: "notifications/message", params: { level, data } });
    },
    progress(progress) {
      const report = { progressToken: meta.progressToken, progress, total: 100 };
      if ("progressToken" in meta) send({ method: "notifications/progress", params: report });
    },
    async ask(requests) {
      const all = Object.entries(requests);
      if (!isModern) {
        for (const [key, request] of all) known[key] = await askByRequest(send, request);
      }
      const missing = all.filter(([key]) => typeof known[key] !== "object");
      if (missing.length === 0) return known;
      const [inputRequests, requestState] = [Object.fromEntries(missing), JSON.stringify(known)];
      throw { resultType: "input_required", inputRequests, requestState };
    },
  };
}

function listen({ id, params: { notifications } }, send, closed) {
  const _meta = { [`${HOP}subscriptionId`]: id };
  const listener = { send, uris: new Set(notifications.resourceSubscriptions), _meta };
  listeners.add(listener);
  closed.then(() => listeners.delete(listener));
  send({ method: "notifications/subscriptions/acknowledged", params: { _meta, notifications } });
  return new Promise(() => {});
}

async function result(message, send, closed) {
  const { method, params = {} } = message;
  const isModern = `${HOP}protocolVersion` in (params._meta ?? {});
  const offered = (all) => all[params.name](context(params, send, isModern));
  switch (method) {
    case "initialize":
      session.abilities = params.capabilities;
      return { protocolVersion: "2025-11-25", capabilities, serverInfo: { name: "showcase" } };
    case "server/discover":
      return { supportedVersions: ["2026-07-28"], capabilities };
    case "subscriptions/listen":
      return listen(message, send, closed);
    case "resources/subscribe":
      return session.uris.add(params.uri) && {};
    case "resources/unsubscribe":
      return session.uris.delete(params.uri) && {};
    case "tools/call":
      return offered(tools);
    case "prompts/get":
      return offered(prompts);
    case "resources/read":
      return resources(params.uri);
    case "completion/complete":
      return completions(params);
    default:
      return lists[method]?.() ?? Promise.reject({ code: -32601, message: "Method not found" });
  }
}

const cancellers = new Map();

async function receive(line, write, hungUp = new Promise(() => {})) {
  const [message, send] = [JSON.parse(line), (body) => write({ jsonrpc: "2.0", ...body })];
  const { id, method, params } = message;
  if (method === "notifications/cancelled") cancellers.get(params.requestId)?.();
  if (!method) awaited.get(id)?.(message);
  if (!method || id === undefined) return;
  const closed = Promise.race([hungUp, new Promise((cancel) => cancellers.set(id, cancel))]);
  try {
    send({ id, result: await result(message, send, closed) });
  } catch (thrown) {
    send(thrown.resultType ? { id, result: thrown } : { id, error: thrown });
  }
}

if (process.argv[2] === "stdio") {
  const write = (session.send = (body) => console.log(JSON.stringify({ jsonrpc: "2.0", ...body })));
  readline.createInterface({ input: process.stdin }).on("line", (line) => receive(line, write));
} else {
  const server = http.createServer(async (request, response) => {
    const write = (body) => {
      if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
      response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", ...body })}\n\n`);
    };
    if (request.method === "GET") return (session.send = write)({ method: "notifications/hello" });
    const hungUp = new Promise((resolve) => response.on("close", resolve));
    await receive(Buffer.concat(await request.toArray()), write, hungUp);
    if (!response.headersSent) response.writeHead(202);
    response.end();
  });
  server.listen(0, "127.0.0.1", () => console.log(`port ${server.address().port}`));
}
