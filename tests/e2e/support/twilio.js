import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import twilio from "twilio";

export const ACCOUNT = { account_sid: "AC00000000000000000000000000000001", auth_token: "0123456789abcdef", number: "+15555550100" };
const TEMPLATE = { sid: "HX1", types: { "twilio/text": { body: "Hi {{1}}, we have news on your order." } }, approval_requests: { status: "approved" } };

/** Twilio's API on loopback. `taken` is called with each message before its answer is written. */
export async function startTwilio() {
  const api = { sent: [], taken: () => {} };
  const server = createServer(async (request, response) => {
    const form = Object.fromEntries(new URLSearchParams(await text(request).catch(() => "")));
    const answer = (status, body) => response.writeHead(status).end(JSON.stringify(body));
    if (request.headers.authorization !== `Basic ${btoa(`${ACCOUNT.account_sid}:${ACCOUNT.auth_token}`)}`) return answer(401, { code: 20003 });
    if (request.method === "GET") return answer(200, { contents: [TEMPLATE] });
    if (request.url !== `/2010-04-01/Accounts/${ACCOUNT.account_sid}/Messages.json`) return answer(404, { code: 20404 });
    if (!/^(whatsapp:)?\+\d+$/.test(form.To) || !(form.Body || form.ContentSid)) return answer(400, { code: 21211 });
    const message = { ...form, sid: `SM${randomUUID()}` };
    api.sent.push(message);
    await api.taken(message);
    answer(201, { sid: message.sid });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(api, { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() });
}

/** A call to a webhook, signed by Twilio's own SDK. `signedUrl` is the address as Twilio has it. */
export function callWebhook(url, fields, { token = ACCOUNT.auth_token, signedUrl = url } = {}) {
  const body = new URLSearchParams(Object.entries(fields).flatMap(([name, values]) => [values].flat().map((value) => [name, value])));
  return fetch(url, { method: "POST", body, headers: { "X-Twilio-Signature": twilio.getExpectedTwilioSignature(token, signedUrl, fields) } });
}
