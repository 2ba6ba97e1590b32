// The app's side of an authorization: a loopback callback, and what an SDK needs to remember.
import { once } from "node:events";
import { createServer } from "node:http";

/** Resolves to `{ url, arrived }`, the latter a promise of the parameters that the browser brings. */
export async function listenForCallback(t) {
  let arrive;
  const arrived = new Promise((resolve) => (arrive = resolve));
  const server = createServer((request, response) => {
    arrive(new URL(request.url, "http://127.0.0.1").searchParams);
    response.end("You can close this window.");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/callback`, arrived };
}

/** An `OAuthClientProvider` that keeps everything in `saved`. */
export function provider(redirectUrl, open, more = {}) {
  const saved = {};
  const memory = ["clientInformation", "tokens", "codeVerifier", "discoveryState"].flatMap((name) => [
    [name, () => saved[name]],
    [`save${name[0].toUpperCase()}${name.slice(1)}`, (value) => void (saved[name] = value)],
  ]);
  const clientMetadata = { client_name: "Test client", redirect_uris: [redirectUrl] };
  return { saved, redirectUrl, clientMetadata, redirectToAuthorization: (url) => open(String(url)), ...Object.fromEntries(memory), ...more };
}
