// The conformance suite's client under test: a gateway whose one connection is the scenario's URL.
//
// Usage: COUNTERFOIL=BINARY node conformance-client.js URL
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { promisify } from "node:util";
import { load } from "./sdk.js";

const SIGN_INS = 3;
const url = process.argv[2];
const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const isModern = process.env.MCP_CONFORMANCE_PROTOCOL_VERSION >= "2026-07-28";
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const binary = path.resolve(process.env.COUNTERFOIL);

// The suite runs the scenarios of extensions too, though it does not score them.
if (/^auth\/(client-credentials|enterprise|dpop|wif)/.test(scenario)) process.exit(1);

const oauth = {
  // The suite expects this very id, and nobody fetches it.
  "auth/basic-cimd": { client_id: "https://conformance-test.local/client-metadata.json" },
  "auth/pre-registration": { client_id: context.client_id, client_secret: context.client_secret },
}[scenario] ?? {};
const auth = scenario.startsWith("auth/") ? { oauth } : undefined;
const expose = ["resources", "prompts", "sampling", "roots"];
const up = { mcp: { url }, auth, allow: "all", prefix: "", expose };

const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "conformance-"));
fs.writeFileSync(path.join(cwd, "counterfoil.yaml"), JSON.stringify({ connections: { up } }));
const options = { cwd, env: { HOME: cwd } };
const stdio = ["ignore", "pipe", "inherit"];
const gateway = spawn(binary, ["serve", "--listen", "127.0.0.1:0"], { ...options, stdio });
process.on("SIGTERM", () => process.exit(1));
process.on("exit", () => {
  gateway.kill("SIGKILL");
  fs.rmSync(cwd, { recursive: true, force: true, maxRetries: 3 });
});

const command = async (...words) => (await promisify(execFile)(binary, words, options)).stdout;
const linkIn = (text) => text.match(/http:\S+/)[0];

/** Does a person's part. The suite's providers consent without a form. */
async function signIn() {
  const link = linkIn(await command("connect", "up", "--no-wait"));
  let answer = await fetch(link, { method: "POST", redirect: "manual" });
  const cookie = answer.headers.getSetCookie().map((one) => one.split(";")[0]).join("; ");
  while (answer.headers.has("location")) {
    const next = new URL(answer.headers.get("location"), answer.url);
    answer = await fetch(next, { redirect: "manual", headers: { cookie } });
  }
  if (!answer.ok) throw new Error((await answer.text()).replace(/^.*<\/style>|<[^>]*>/gs, ""));
}

async function connected(origin, token) {
  const sdk = await load(2);
  const capabilities = { elicitation: { form: { applyDefaults: true } }, sampling: {}, roots: {} };
  const client = new sdk.Client(
    { name: "conformance", version: "1" },
    { capabilities, versionNegotiation: { mode: isModern ? "auto" : "legacy" } },
  );
  const content = isModern ? { confirmed: true } : {};
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content }));
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  const endpoint = new URL("/mcp", origin);
  await client.connect(new sdk.StreamableHTTPClientTransport(endpoint, { requestInit }));
  return client;
}

/** Whether there were tools, and every call succeeded. */
async function callTools(client) {
  const { tools } = await client.listTools(undefined, { cacheMode: "refresh" });
  const needed = {
    add_numbers: { a: 2, b: 3 },
    valid_tool: { region: "north" },
    json_schema_echo: { schema: tools.find(({ name }) => /2020_12/.test(name))?.inputSchema },
  };
  const calls = context.toolCalls ??
    tools.map(({ name }) => ({ name, arguments: needed[name] ?? {} }));
  const failed = (error) => ({ isError: true, error: error.message });
  const results = [];
  for (const call of calls) results.push(await client.callTool(call).catch(failed));
  console.log(JSON.stringify(results));
  return results.length > 0 && !results.some((result) => result.isError);
}

const [listening] = await once(readline.createInterface(gateway.stdout), "line");
const { token } = JSON.parse(await command("token", "create", "suite", "--write", "--json"));
const client = await connected(linkIn(listening), token);
// The gateway never signs in again by itself, so it is this limit that `scope-retry-limit` sees.
for (let left = auth ? SIGN_INS : 1; left > 0; left--) {
  if (auth) await signIn();
  if (await callTools(client)) break;
}
if (scenario === "http-standard-headers") {
  await client.readResource({ uri: (await client.listResources()).resources[0].uri });
  await client.getPrompt({ name: (await client.listPrompts()).prompts[0].name });
}
process.exit(0);
