// From the bare URL, through a consent given in Chromium, to a tool call and a refresh.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { after, test } from "node:test";
import { listenForCallback } from "./support/authorizing.js";
import { consent, launch, openPage, signIn } from "./support/browser.js";
import { CLIENTS } from "./support/clients.js";
import { Desk } from "./support/desk.js";

const desk = await new Desk().init().serve();
const browser = await launch();
after(() => Promise.all([browser.close(), desk.stop()]));

async function ownDesk(t, config) {
  const own = new Desk(config).init();
  t.after(() => own.stop());
  return own;
}

for (const { name, version, connect } of CLIENTS) {
  test(`${name} signs in by OAuth, calls, refreshes, and is revoked`, async (t) => {
    const [page, callback] = [await openPage(t, browser), await listenForCallback(t)];
    const open = (url) => consent(page, url, () => page.getByLabel("Only a person may answer customers").check());
    const client = await connect(`${desk.url}/mcp`, { callback, open });
    t.after(() => client.close());
    assert.equal(client.version, version);
    const { credential } = (await client.call("whoami")).structuredContent;
    assert.deepEqual([credential.label, credential.tier], ["Test client", "draft"]);
    assert.ok(credential.scopes.includes("conversations:write") && !credential.scopes.includes("contacts:delete"));

    // The access token dies with its key. The TypeScript clients refresh on the 401, and Python by its own clock.
    const first = await client.refreshToken();
    desk.run(["oauth", "rotate-key", "--now"]);
    await client.ageTokens?.();
    assert.equal((await client.call("whoami")).structuredContent.credential.id, credential.id);
    assert.notEqual(await client.refreshToken(), first);

    await page.goto(`${desk.url}/settings/apps`);
    await page.getByText("last used just now").waitFor();
    await page.getByRole("button", { name: "Revoke Test client" }).click();
    await page.getByText("None yet").waitFor();
    const body = new URLSearchParams({ grant_type: "refresh_token", refresh_token: await client.refreshToken() });
    assert.equal((await (await fetch(`${desk.url}/oauth/token`, { method: "POST", body })).json()).error, "invalid_grant");
  });
}

test("a client approved on sign-in goes from the sign-in form straight back, and its refreshes outlive SIGKILL", async (t) => {
  const config = `[oauth]
    refresh_grace_seconds = 300
    [[oauth.clients]]
    id = "ours"
    name = "Ours"
    redirect_uris = ["http://127.0.0.1/callback"]
    approved_on_sign_in = true`;
  const own = await (await ownDesk(t, config)).serve();
  const [page, callback] = [await openPage(t, browser), await listenForCallback(t)];
  const open = (url) => page.goto(url).then(() => signIn(page));
  const providerOptions = { clientInformation: () => ({ client_id: "ours" }) };
  const client = await CLIENTS[0].connect(`${own.url}/mcp`, { callback, open, providerOptions });
  const first = await client.refreshToken();
  await client.close();
  const refresh = async (refresh_token) => {
    const body = new URLSearchParams({ grant_type: "refresh_token", client_id: "ours", refresh_token });
    return (await fetch(`${own.url}/oauth/token`, { method: "POST", body, headers: { connection: "close" } })).json();
  };

  const second = await refresh(first);
  await own.crashAndRestart();
  assert.deepEqual(await refresh(first), second);
  const third = await refresh(second.refresh_token);
  await own.crashAndRestart();
  assert.match((await refresh(first)).error_description, /stolen/);
  assert.equal((await refresh(third.refresh_token)).error, "invalid_grant");
});

test("a client known by its metadata document connects, and a wrong document is refused", async (t) => {
  const own = await ownDesk(t, `oauth.client_id_metadata_documents = true\nnetwork.allow_private_pages = ["127.0.0.1/32"]`);
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(own.home, name));
  const extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"];
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", ...extensions, "-keyout", key, "-out", cert], { stdio: "ignore" });
  const fetched = [];
  const documents = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (request, response) => {
    fetched.push(request.url);
    const document = { client_id: `${origin}/client.json`, client_name: "Documented", redirect_uris: ["http://127.0.0.1/callback"] };
    if (request.url === "/moved") response.writeHead(302, { location: "/client.json" });
    response.end(request.url === "/huge" ? "x".repeat(20_000) : JSON.stringify({ ...document, token_endpoint_auth_method: "private_key_jwt" }));
  });
  await once(documents.listen(0, "127.0.0.1"), "listening");
  t.after(() => documents.close().closeAllConnections());
  const origin = `https://127.0.0.1:${documents.address().port}`;
  own.environment.SSL_CERT_FILE = cert;
  await own.serve();

  const [page, callback] = [await openPage(t, browser), await listenForCallback(t)];
  const providerOptions = { clientMetadataUrl: `${origin}/client.json` };
  const client = await CLIENTS[2].connect(`${own.url}/mcp`, { callback, open: (url) => consent(page, url), providerOptions });
  t.after(() => client.close());
  assert.equal((await client.call("whoami")).structuredContent.credential.label, "Documented");

  for (const [path, reason] of [["/copy", "not its own address"], ["/moved", "HTTP 302"], ["/huge", "larger than"]]) {
    await page.goto(`${own.url}/oauth/authorize?client_id=${origin}${path}`);
    await page.getByText(reason).waitFor();
  }
  assert.deepEqual(fetched, ["/client.json", "/copy", "/moved", "/huge"]);
});
