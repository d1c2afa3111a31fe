// Signs JWTs as a CI system or a cluster does, none of which can run here.
// POST /sign {claims, key} gives one. POST /state says which keys are out, or that it is down.
import { generateKeyPairSync, sign } from "node:crypto";
import http from "node:http";

const pairs = {
  old: generateKeyPairSync("rsa", { modulusLength: 2048 }),
  new: generateKeyPairSync("ec", { namedCurve: "P-256" }),
  forged: generateKeyPairSync("rsa", { modulusLength: 2048 }),
};
const state = { published: ["old"], down: false, fetches: 0 };
const coded = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");

function jwt(iss, { claims, key }) {
  const now = Math.floor(Date.now() / 1000);
  const header = key === "new" ? { alg: "ES256", kid: "new" } : { alg: "RS256", kid: "old" };
  const usual = { iss, iat: now, exp: now + 300, jti: String(Math.random()) };
  const text = `${coded(header)}.${coded({ ...usual, ...claims })}`;
  const signer = { key: pairs[key].privateKey, dsaEncoding: /** @type {const} */ ("ieee-p1363") };
  return `${text}.${sign("sha256", Buffer.from(text), signer).toString("base64url")}`;
}

const server = http.createServer(async (request, response) => {
  const issuer = `http://${request.headers.host}`;
  const body = JSON.parse(Buffer.concat(await request.toArray()).toString() || "{}");
  const answer = (value) => response.end(JSON.stringify(value));
  if (request.url === "/sign") return answer(jwt(issuer, body));
  if (request.url === "/state") return answer(Object.assign(state, body));
  if (state.down) return response.writeHead(503).end();
  if (request.url !== "/keys") return answer({ issuer, jwks_uri: `${issuer}/keys` });
  state.fetches += 1;
  const jwk = (kid) => ({ kid, use: "sig", ...pairs[kid].publicKey.export({ format: "jwk" }) });
  answer({ keys: state.published.map(jwk) });
});
server.listen(0, "127.0.0.1", () => console.log(`port ${server.address().port}`));
