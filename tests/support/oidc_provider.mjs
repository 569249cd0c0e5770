// npm's oidc-provider on loopback, with one user who approves everything. See oidc.py.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { pathToFileURL } from "node:url";

const options = JSON.parse(process.argv[2]);
const { default: Provider } = await import(pathToFileURL(`${options.package}/lib/index.js`));
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

const provider = new Provider(`http://127.0.0.1:${options.port}`, {
  clients: [{
    client_id: options.client_id,
    client_secret: options.client_secret,
    grant_types: ["client_credentials", "authorization_code", "refresh_token"],
    redirect_uris: ["http://127.0.0.1/callback"],
  }],
  jwks: { keys: [{ ...privateKey.export({ format: "jwk" }), kid: randomUUID() }] },
  cookies: { keys: [randomUUID()] },
  pkce: { required: () => true },
  issueRefreshToken: () => true,
  rotateRefreshToken: true,
  expiresWithSession: () => false,
  clockTolerance: 0,
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  ttl: { AccessToken: options.token_ttl, ClientCredentials: options.token_ttl },
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: {
      defaultResource: (_, __, granted) => granted ?? options.resource ?? undefined,
      useGrantedResource: () => true,
      getResourceServerInfo: (_, audience) =>
        ({ audience, scope: "gov:read gov:other", accessTokenFormat: "jwt" }),
    },
  },
});
// A command-line client picks its own port and path.
provider.Client.prototype.redirectUriAllowed = (uri) =>
  ["127.0.0.1", "localhost"].includes(new URL(uri).hostname);
provider.on("grant.success", (ctx) => console.log(`granted ${ctx.oidc.params.grant_type}`));
provider.on("grant.revoked", () => console.log("revoked login"));

async function approve(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: "user", clientId: params.client_id });
  grant.addOIDCScope(params.scope ?? "");
  for (const resource of [params.resource ?? []].flat()) {
    grant.addResourceScope(resource, params.scope ?? "");
  }
  const result = { login: { accountId: "user" }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

const serve = provider.callback();
createServer((request, response) =>
  request.url.startsWith("/interaction/")
    ? approve(request, response).catch((error) => response.writeHead(400).end(String(error)))
    : serve(request, response),
).listen(options.port, "127.0.0.1");
