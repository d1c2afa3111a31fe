// Lists and calls tools with an official TypeScript client, and prints what it got as JSON.
//
// Usage: node client.js 1|2 '{"url","token"} or {"command","args"}' '[[tool, arguments], …]'
// With a "person" in place of the token, it signs in by OAuth, and person.js does their part.
import { execFileSync } from "node:child_process";
import net from "node:net";
import { fileURLToPath } from "node:url";
import { load } from "./sdk.js";

const [major, target, calls] = process.argv.slice(2).map((argument) => JSON.parse(argument));

const sdk = await load(major);

const newClient = () => new sdk.Client(
  { name: `typescript-${major}`, version: "1" },
  { versionNegotiation: { mode: "auto" } },
);
const overHttp = (options) => new sdk.StreamableHTTPClientTransport(new URL(target.url), options);

async function signedIn() {
  const probe = net.createServer();
  await new Promise((listening) => probe.listen(0, "127.0.0.1", listening));
  const redirectUrl = `http://127.0.0.1:${probe.address().port}/callback`;
  probe.close();
  const kept = {};
  const authProvider = {
    redirectUrl,
    clientMetadata: { client_name: "TypeScript", redirect_uris: [redirectUrl] },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => (kept.verifier = verifier),
    redirectToAuthorization: (url) => (kept.url = url),
  };
  const first = overHttp({ authProvider });
  await newClient().connect(first).catch((error) => kept.url ?? Promise.reject(error));
  const person = fileURLToPath(new URL("person.js", import.meta.url));
  const back = execFileSync("node", [person, kept.url, JSON.stringify(target.person)]);
  const answer = new URL(back.toString().trim()).searchParams;
  await first.finishAuth(major === 1 ? answer.get("code") : answer);
  return { authProvider };
}

const requestInit = { headers: { Authorization: `Bearer ${target.token}` } };
const transport = target.url
  ? overHttp(target.person ? await signedIn() : { requestInit })
  : new sdk.StdioClientTransport(target);
const client = newClient();
await client.connect(transport);

const { tools } = await client.listTools();
const results = [];
for (const [name, args] of calls) {
  results.push(await client.callTool({ name, arguments: args }));
}
const version = client.getNegotiatedProtocolVersion?.() ?? transport.protocolVersion;
console.log(JSON.stringify({ version, tools, results }));
await client.close();
