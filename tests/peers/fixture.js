// An MCP server that misbehaves on request, as no published one does.
//
// Usage: node fixture.js stdio|http FOLDER [PORT]
// It reads FOLDER/settings.json for each message, and appends each message to FOLDER/seen.jsonl.
// What a tool does depends on its name.
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import readline from "node:readline";

const [transport, folder, port] = process.argv.slice(2);
const MODERN = "2026-07-28";
const settings = () => JSON.parse(fs.readFileSync(path.join(folder, "settings.json"), "utf8"));
const note = (entry) =>
  fs.appendFileSync(path.join(folder, "seen.jsonl"), JSON.stringify(entry) + "\n");
const never = () => new Promise(() => {});
const text = (value) => ({ content: [{ type: "text", text: value }] });

const tools = {
  // Cut from the request's own text, so that no number passes through a float.
  echo: ({ raw }) => {
    const given = raw.match(/"arguments":(.*?)(,"_meta":.*)?\}\}$/s)[1];
    return `{"resultType":"complete","content":[],"structuredContent":${given}}`;
  },
  reply: ({ args }) => args.result,
  env: () => text(JSON.stringify(process.env)),
  headers: ({ headers }) => text(JSON.stringify(headers)),
  pid: () => text(String(process.pid)),
  big: ({ args }) => text("x".repeat(args.bytes)),
  slow: ({ args }) => new Promise((done) => setTimeout(() => done(text("done")), args.ms)),
  hang: never,
  crash: () => process.exit(3),
  drop: ({ socket }) => (socket.destroy(), never()),
  announce: ({ notify }) => (notify("notifications/tools/list_changed"), text("announced")),
};

function page(cursor) {
  const { tools: all, pageSize = all.length, repeatsCursor } = settings();
  const start = repeatsCursor ? 0 : Number(cursor ?? 0);
  const hasMore = repeatsCursor || start + pageSize < all.length;
  const nextCursor = hasMore ? String(start + pageSize) : undefined;
  return { tools: all.slice(start, start + pageSize), nextCursor };
}

async function result({ method, params = {} }, context) {
  const isModern = settings().era === "modern";
  const capabilities = { tools: { listChanged: transport === "stdio" && !isModern } };
  const { instructions, prompts } = settings();
  const about = { capabilities: { ...capabilities, prompts: prompts && {} }, instructions };
  const hasEnvelope = "io.modelcontextprotocol/protocolVersion" in (params._meta ?? {});
  if (hasEnvelope !== isModern) {
    throw { code: -32601, message: "Method not found" };
  }
  switch (method) {
    case "initialize":
      return { protocolVersion: "2025-11-25", serverInfo: { name: "fixture" }, ...about };
    case "server/discover":
      return { supportedVersions: [MODERN], ...about };
    case "prompts/list":
      return { prompts };
    case "prompts/get":
      return { messages: [] };
    case "tools/list":
      return page(params.cursor);
    case "tools/call": {
      const tool = tools[params.name] ?? (() => text(`${path.basename(folder)}:${params.name}`));
      return tool({ ...context, args: params.arguments });
    }
    default:
      throw { code: -32601, message: "Method not found" };
  }
}

async function answer(raw, context) {
  const message = JSON.parse(raw);
  note({ ...message, raw, headers: context.headers, pid: process.pid });
  if (message.id === undefined) return undefined;
  const head = `{"jsonrpc":"2.0","id":${JSON.stringify(message.id)}`;
  try {
    const value = await result(message, { ...context, raw });
    return `${head},"result":${typeof value === "string" ? value : JSON.stringify(value)}}`;
  } catch (error) {
    return `${head},"error":${JSON.stringify(error)}}`;
  }
}

function serveStdio() {
  const { exitsAtStart, isNoisy, isStubborn } = settings();
  note({ method: "start", pid: process.pid });
  if (exitsAtStart) {
    console.error(`cannot start with ${process.env.API_KEY}`);
    process.exit(2);
  }
  if (isStubborn) {
    process.on("SIGTERM", () => {});
    setInterval(() => {}, 1000);
  }
  if (isNoisy) console.log('starting up\n\n{"level":"info"}');
  const notify = (method) => console.log(JSON.stringify({ jsonrpc: "2.0", method }));
  readline.createInterface({ input: process.stdin }).on("line", async (line) => {
    const reply = await answer(line, { notify });
    if (reply) console.log(isNoisy ? `${reply}\ncache warm` : reply);
  });
}

function serveHttp() {
  let sessions = 0;
  const server = http.createServer(async (request, response) => {
    const { era, epoch = 0, stalls, status, losesSessions, streams, bearer } = settings();
    const { headers, socket } = request;
    if (stalls === "at once") return;
    if (stalls) return response.writeHead(200, { "content-type": "application/json" }).write("{");
    if (request.method !== "POST") return response.writeHead(405).end();
    if (status) return response.writeHead(status).end('{"detail":"no"}');
    const isKnown = (key) => headers.authorization === `Bearer ${key}`;
    if (bearer && !bearer.some(isKnown)) return response.writeHead(401).end();

    const raw = Buffer.concat(await request.toArray()).toString();
    const session = headers["mcp-session-id"];
    if (session && (!session.startsWith(`${epoch}-`) || losesSessions)) {
      return response.writeHead(404).end();
    }
    response.on("close", () => response.writableEnded || note({ method: "hung up" }));
    const reply = await answer(raw, { headers, socket });
    if (era !== "modern" && raw.includes('"method":"initialize"')) {
      response.setHeader("mcp-session-id", `${epoch}-${++sessions}`);
    }
    if (!reply) return response.writeHead(202).end();
    response.writeHead(200, { "content-type": streams ? "text/event-stream" : "application/json" });
    response.end(streams ? `: hello\r\nid: 1\r\ndata:\r\n\r\ndata: ${reply}\r\n\r\n` : reply);
  });
  server.on("connection", () => note({ method: "connection" }));
  server.listen(Number(port), "127.0.0.1", () => console.log(`port ${server.address().port}`));
}

if (transport === "stdio") serveStdio();
else serveHttp();
