// The page of an MCP Apps host, around the official bridge.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

/** Shows `html` as an App, and gives it a tool's result. Links that it asks for go to `opened`. */
window.present = async (html, result) => {
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts";
  document.body.replaceChildren(frame);
  const bridge = new AppBridge(null, { name: "host", version: "1" }, { openLinks: {} });
  const [initialized, resized] = ["oninitialized", "onsizechange"].map(
    (event) => new Promise((done) => (bridge[event] = done)),
  );
  window.opened = new Promise((done) => (bridge.onopenlink = async ({ url }) => (done(url), {})));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html;
  await initialized;
  await bridge.sendToolInput({ arguments: {} });
  await bridge.sendToolResult(result);
  await resized;
  await bridge.teardownResource({});
};
