// A forward proxy that wants a password, and behind it one API that answers to every name. Nothing
// leaves this process. Usage: node proxy.js KEY CERTIFICATE
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";

const [key, cert] = process.argv.slice(2).map((path) => readFileSync(path));
const isKnown = ({ headers }) => headers["proxy-authorization"] === `Basic ${btoa("ann:p@ss")}`;

function echo({ url, headers }, response) {
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ url, host: headers.host, pass: "proxy-authorization" in headers }));
}

const api = https.createServer({ key, cert }, echo);
const proxy = http.createServer((request, response) =>
  isKnown(request) ? echo(request, response) : response.writeHead(407).end());
proxy.on("connect", (request, socket) => {
  if (!isKnown(request)) return socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
  socket.write("HTTP/1.1 200 OK\r\n\r\n");
  api.emit("connection", socket);
});
proxy.listen(0, "127.0.0.1", () => console.log(`port ${proxy.address().port}`));
