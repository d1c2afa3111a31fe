// A real OpenID provider (oidc-provider). Whoever `state.next` names is signed in without a form.
import { generateKeyPairSync } from "node:crypto";
import http from "node:http";
import Provider from "oidc-provider";

const server = http.createServer();
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const origin = `http://127.0.0.1:${server.address().port}`;
const state = { people: {}, next: "", down: false, forged: false };
const { publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const otherKeys = { keys: [publicKey.export({ format: "jwk" })] };

const provider = new Provider(origin, {
  clients: [{
    client_id: "gateway",
    client_secret: "client-secret-canary",
    application_type: "native",
    token_endpoint_auth_method: "client_secret_post",
    redirect_uris: ["http://127.0.0.1/auth/oidc/callback"],
    grant_types: ["authorization_code", "refresh_token"],
  }],
  claims: { email: ["email", "email_verified", "upn", "tid"], groups: ["groups", "office"] },
  rotateRefreshToken: true,
  findAccount(_, sub) {
    const claims = () => ({ sub, ...state.people[sub] });
    return state.people[sub] ? { accountId: sub, claims } : undefined;
  },
  features: { devInteractions: { enabled: false } },
});

const serveOidc = provider.callback();
server.on("request", async (request, response) => {
  if (request.url === "/state") {
    Object.assign(state, JSON.parse(Buffer.concat(await request.toArray())));
    return response.end();
  }
  if (state.forged && request.url === "/jwks") return response.end(JSON.stringify(otherKeys));
  if (state.down === "client") return response.writeHead(401).end('{"error":"invalid_client"}');
  if (state.down) return response.writeHead(503).end();
  if (!request.url.startsWith("/interaction/")) return serveOidc(request, response);
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: state.next, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId: state.next }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
});
console.log(`port ${server.address().port}`);
