// A real OAuth server (oidc-provider), an API and an MCP server that take its tokens, and a person
// who signs in. Refresh tokens rotate, and a reused one revokes the grant.
import http from "node:http";
import Provider from "oidc-provider";

const server = http.createServer();
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const origin = `http://127.0.0.1:${server.address().port}`;
const state = { grants: [], spoiled: [], issued: [], down: false, revoked: false, delay: 0 };
const person = () => state.person ?? "person";

const provider = new Provider(origin, {
  clients: [{
    client_id: "gateway",
    client_secret: "client-secret-canary",
    application_type: "native",
    token_endpoint_auth_method: "client_secret_post",
    redirect_uris: ["http://127.0.0.1/connect/oauth/callback"],
    grant_types: ["authorization_code", "refresh_token", "client_credentials"],
  }],
  pkce: { required: () => true },
  rotateRefreshToken: true,
  issueRefreshToken: () => true,
  findAccount: (_, id) => (state.revoked ? undefined : { accountId: id, claims: () => ({}) }),
  features: {
    clientCredentials: { enabled: true },
    registration: { enabled: true },
    devInteractions: { enabled: false },
    resourceIndicators: {
      defaultResource: () => `${origin}/api`,
      useGrantedResource: () => true,
      getResourceServerInfo: (_, audience) => ({ scope: "read", audience }),
    },
  },
});
provider.on("grant.success", (context) => {
  state.grants.push(context.oidc.params.grant_type);
  state.issued.push(context.body.access_token);
});

provider.use(async (context, next) => {
  await next();
  if (context.path === "/token") await new Promise((done) => setTimeout(done, state.delay));
});

async function consent(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: person(), clientId: params.client_id });
  grant.addOIDCScope("offline_access");
  grant.addResourceScope(params.resource ?? `${origin}/api`, "read");
  const result = { login: { accountId: person() }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

/** Presses "Sign in" at a link, and follows the redirects with their cookies. */
async function browse(link) {
  const cookies = new Map(state.cookie ? [["own", state.cookie]] : []);
  for (let [url, method] = [link, "POST"]; ; method = "GET") {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const page = await fetch(url, { method, headers, redirect: "manual" });
    for (const cookie of page.headers.getSetCookie()) {
      cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    }
    if (!page.headers.has("location")) return { url, status: page.status, text: await page.text() };
    url = new URL(page.headers.get("location"), url);
  }
}

/** Who the request's token stands for, if it is good. */
async function holder(request, audience) {
  const value = request.headers.authorization?.replace("Bearer ", "") ?? "none";
  const token = await provider.AccessToken.find(value)
    ?? await provider.ClientCredentials.find(value);
  const isGood = token?.aud === audience && !state.spoiled.includes(value);
  return isGood && (token.accountId ?? token.clientId);
}

function mcp({ id, method }, who) {
  const tool = { name: "whoami", inputSchema: { type: "object" } };
  const result = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} } },
    "tools/list": { tools: [{ ...tool, annotations: { readOnlyHint: true } }] },
    "tools/call": { content: [{ type: "text", text: who }] },
  }[method];
  const outcome = result ? { result } : { error: { code: -32601, message: "Method not found" } };
  return { jsonrpc: "2.0", id, ...outcome };
}

const serveOAuth = provider.callback();
server.on("request", async (request, response) => {
  const { pathname } = new URL(request.url, origin);
  const send = (body, status = 200, headers = {}) => response
    .writeHead(status, { "content-type": "application/json", ...headers })
    .end(JSON.stringify(body));
  const body = async () => JSON.parse(Buffer.concat(await request.toArray()));

  if (pathname === "/state") return send(Object.assign(state, await body()));
  if (pathname === "/person") return send(await browse(await body()));
  if (pathname.startsWith("/interaction/")) return consent(request, response);
  if (pathname === "/token" && state.down) return send({ error: "invalid_grant" }, 503);
  if (pathname === "/resource") {
    return send({ resource: `${origin}/mcp`, authorization_servers: [origin] });
  }
  if (pathname === "/mcp") {
    if (request.method !== "POST") {
      return send({}, 405);
    }
    const challenge = `Bearer resource_metadata="${origin}/resource", scope="read"`;
    const who = await holder(request, `${origin}/mcp`);
    return who ? send(mcp(await body(), who)) : send({}, 401, { "www-authenticate": challenge });
  }
  if (pathname.startsWith("/api")) {
    const status = await holder(request, `${origin}/api`) ? 200 : 401;
    return send({ echo: request.headers.authorization }, status);
  }
  return serveOAuth(request, response);
});
console.log(`port ${server.address().port}`);
