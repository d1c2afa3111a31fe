// Runs the official conformance suite, which needs Node 22, and exits as it does.
//
// Usage: node conformance.js server URL TOKEN REVISION
//        COUNTERFOIL=BINARY node conformance.js client REVISION
//        node conformance.js authorization URL CLIENT PORT '{"email","password"}'
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const node = fs.existsSync(here(".node")) ? here(".node/bin/node") : "node";
const [mode, url, ...rest] = process.argv.slice(2);

function run(options, onOutput = () => {}) {
  const suite = spawn(node, [here("node_modules/.bin/conformance"), mode, ...options]);
  suite.stderr.pipe(process.stderr);
  suite.stdout.pipe(process.stdout);
  suite.stdout.on("data", onOutput);
  suite.on("close", (code) => process.exit(code));
}

if (mode === "server") {
  // The suite sends no token, so a proxy adds it. A forged Host or Origin passes as it is.
  const [token, revision, ...more] = rest;
  const proxy = http.createServer((request, response) => {
    const headers = { ...request.headers, authorization: `Bearer ${token}` };
    const onward = http.request(url, { method: request.method, headers }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    response.on("close", () => onward.destroy());
    request.pipe(onward).on("error", () => response.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const own = `http://127.0.0.1:${proxy.address().port}/mcp`;
  run(["--url", own, "--requirements", revision, ...more]);
} else if (mode === "client") {
  const [revision, ...more] = process.argv.slice(3);
  // The suite hands this to a shell. With `exec`, its signal at a timeout reaches the driver.
  const command = `exec "${node}" "${here("conformance-client.js")}"`;
  // It starts all scenarios at once, each with a gateway.
  run(["--command", command, "--requirements", revision, "--timeout", "120000", ...more]);
} else {
  const [client, port, person] = rest;
  run(["--url", url, "--client-id", client, "--port", port], (output) => {
    const link = output.toString().match(/^http\S+authorize\S+/m)?.[0];
    if (!link) return;
    execFile("node", [here("person.js"), link, person], (error) => error && process.exit(1));
  });
}
