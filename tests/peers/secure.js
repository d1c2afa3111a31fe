// An API that speaks only HTTP/2, and only to a client whose certificate its authority has signed.
// It takes 100 requests at once on a connection. `/gather?n` answers when n of those are waiting.
// Usage: node secure.js KEY CERTIFICATE AUTHORITY
import { readFileSync } from "node:fs";
import http2 from "node:http2";

const [key, cert, ca] = process.argv.slice(2).map((path) => readFileSync(path));
const settings = { maxConcurrentStreams: 100 };
const waiting = [];
let turnedBack = 0;

const options = { key, cert, ca, requestCert: true, settings };
const server = http2.createSecureServer(options, (request, response) => {
  const { pathname, searchParams } = new URL(request.url, "https://api");
  const client = /** @type {import("node:tls").TLSSocket} */ (request.socket).getPeerCertificate();
  const answer = () => response.end(JSON.stringify({ client: client.subject.CN, turnedBack }));
  if (pathname === "/busy" && turnedBack++ < 2) {
    return request.stream.close(http2.constants.NGHTTP2_REFUSED_STREAM);
  }
  waiting.push(answer);
  if (waiting.length >= Number(searchParams.get("n"))) waiting.splice(0).forEach((one) => one());
});
server.listen(0, "127.0.0.1", () => console.log(`port ${server.address().port}`));
