// An MCP Apps host in Chromium. Calls a tool with each set of arguments, shows its App, and presses
// the App's button if it has one. Then opens the first link. Prints what came of it all.
//
// Usage: node host.js URL TOKEN TOOL '[ARGUMENTS…]'
import { fileURLToPath } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { getToolUiResourceUri } from "@modelcontextprotocol/ext-apps/app-bridge";
import { build } from "esbuild";
import { launch } from "./chromium.js";

const [url, token, name, calls] = process.argv.slice(2);
const client = new Client({ name: "host", version: "1" });
const requestInit = { headers: { authorization: `Bearer ${token}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
const tool = (await client.listTools()).tools.find((one) => one.name === name);
const [app] = (await client.readResource({ uri: getToolUiResourceUri(tool) })).contents;

const entryPoints = [fileURLToPath(new URL("host-page.js", import.meta.url))];
const { outputFiles } = await build({ entryPoints, bundle: true, write: false });
const browser = await launch();
const page = await browser.newPage();
const [links, given, requests] = [[], [app], []];
page.on("request", (request) => requests.push(request));
await page.addScriptTag({ content: outputFiles[0].text });
for (const args of JSON.parse(calls)) {
  const result = await client.callTool({ name, arguments: args });
  given.push(result);
  await page.evaluate(([html, result]) => globalThis.present(html, result), [app.text, result]);
  const button = page.frameLocator("iframe").getByRole("button");
  const isOffered = await button.isVisible();
  if (isOffered) await button.click();
  links.push(isOffered ? await page.evaluate("opened") : null);
}
await page.goto(links[0]);
const sent = await Promise.all(requests.map(async (one) => [one.url(), await one.allHeaders()]));
console.log(JSON.stringify({ links, given, sent, heading: await page.innerText("h1") }));
await Promise.all([browser.close(), client.close()]);
