// An official TypeScript client that answers questions, and takes the steps that it is given.
// Prints each step's result with all that it heard meanwhile.
//
// Usage: node talker.js 1|2 '{"url","token"} or {"command","args","env"}' '[[method, params], …]'
// The step ["hear", METHOD] waits for that notification.
import { setTimeout as sleep } from "node:timers/promises";
import * as schemas from "@modelcontextprotocol/sdk/types.js";
import { load } from "./sdk.js";

const [major, target, steps] = process.argv.slice(2).map((argument) => JSON.parse(argument));
const sdk = await load(major);
const client = new sdk.Client(
  { name: "talker", version: "1" },
  {
    capabilities: { elicitation: target.opensLinks ? { url: {} } : {}, sampling: {}, roots: {} },
    versionNegotiation: { mode: "auto" },
  },
);

let heard = [];
const answer = (method, schema, result) =>
  client.setRequestHandler(major === 1 ? schema : method, () => (heard.push(method), result));
const accepted = { action: "accept", content: target.opensLinks ? undefined : { ok: true } };
answer("elicitation/create", schemas.ElicitRequestSchema, accepted);
answer("roots/list", schemas.ListRootsRequestSchema, { roots: [{ uri: "file:///root" }] });
answer("sampling/createMessage", schemas.CreateMessageRequestSchema, {
  role: "assistant",
  model: "none",
  content: { type: "text", text: "sampled" },
});
client.fallbackNotificationHandler = async ({ method, params }) =>
  heard.push([method, params?.data ?? params?.uri].filter(Boolean).join(" "));

const requestInit = { headers: { Authorization: `Bearer ${target.token}` } };
await client.connect(
  target.url
    ? new sdk.StreamableHTTPClientTransport(new URL(target.url), { requestInit })
    : new sdk.StdioClientTransport(target),
);

const options = { onprogress: ({ progress }) => heard.push(`progress ${progress}`) };
const special = {
  callTool: (params) => client.callTool(params, ...(major === 1 ? [undefined] : []), options),
  listen: async (filter) => void (await client.listen(filter)),
  async hear(method) {
    while (!heard.some((one) => one.startsWith(method))) await sleep(20);
  },
};
const log = [];
setTimeout(() => (console.error(JSON.stringify({ log, heard })), process.exit(1)), 60_000).unref();
for (const [method, params] of steps) {
  const result = await (special[method] ?? client[method].bind(client))(params);
  log.push({ result, heard });
  // What a step sets off may arrive before its result or after it.
  if (steps[log.length]?.[0] !== "hear") heard = [];
}
const version = client.getNegotiatedProtocolVersion?.();
console.log(JSON.stringify({ version, log }));
await client.close();
