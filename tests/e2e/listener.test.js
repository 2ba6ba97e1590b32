// The SMTP listener, with swaks as the sender, dkimpy as the signer and dnsmasq as the only DNS server.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { Desk } from "./support/desk.js";
import { daemon, freePort } from "./support/mail-servers.js";

const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
const records = {
  "example.com": "v=spf1 ip4:127.0.0.1 -all",
  "example.org": "v=spf1 -all",
  "_dmarc.example.com": "v=DMARC1; p=reject",
  "_dmarc.example.org": "v=DMARC1; p=reject",
  "key._domainkey.example.org": `v=DKIM1; p=${publicKey.export({ type: "spki", format: "der" }).toString("base64")}`,
};
const dnsPort = await freePort();
const flags = ["--no-daemon", "--conf-file=", "--no-resolv", "--no-hosts", "--local=/#/", "--bind-interfaces", "--listen-address=127.0.0.1", "--log-facility=/dev/null"];
const stopDns = await daemon(["/usr/sbin/dnsmasq", ...flags, `--port=${dnsPort}`, ...Object.entries(records).map((record) => `--txt-record=${record}`)], dnsPort);
const desk = await new Desk(`[mail]\nlisten = "127.0.0.1:0"\ndns_servers = ["127.0.0.1:${dnsPort}"]`).init().serve();
after(() => Promise.all([desk.stop(), stopDns()]));
desk.call("connect_channel", { type: "email", address: "support@shop.example" });

const mail = (from, subject) => `From: ${from}\r\nTo: support@shop.example\r\nSubject: ${subject}\r\n\r\nHello\r\n`;
const newest = () => desk.call("list_mail_receipts").receipts[0];

function send(from, raw, to = "support@shop.example") {
  const server = desk.printed(/takes mail on (\S+)/);
  return spawnSync("swaks", ["--server", server, "--tls", "--helo", "client.example", "--from", from, "--to", to, "--data", "-"], { input: raw, encoding: "utf8" });
}

test("SPF, DKIM and DMARC are checked and kept, and a failure marks the mail", () => {
  const key = join(desk.home, "dkim.pem");
  writeFileSync(key, privateKey.export({ type: "pkcs1", format: "pem" }));
  const sign = (input) => execFileSync("dkimsign", ["key", "example.org", key], { input, encoding: "utf8" });
  const signed = sign(mail("jo@example.org", "Signed"));
  const signedTimes = (times) => {
    const plain = mail("jo@example.org", `Signed ${times} times`);
    return sign(plain).replace(plain, "").repeat(times) + plain;
  };
  for (const [from, raw, expected] of [
    ["maya@example.com", mail("maya@example.com", "Allowed"), "pass none pass"],
    ["jo@example.org", signed, "fail pass pass"],
    ["jo@example.org", signedTimes(10), "fail pass pass"],
    ["jo@example.org", signedTimes(11), "fail none fail"],
    ["kim@example.net", mail("kim@example.net", "No policy"), "none none none"],
    ["jo@example.org", signed.replace("Hello", "Pay me"), "fail neutral fail"],
    ["maya@example.com", `Authentication-Results: x; dmarc=pass\r\n${mail("jo@example.org", "Forged")}`, "pass none fail"],
    ["maya@example.com", mail("jo@example.org, maya@example.com", "Two authors"), "pass none fail"],
    ["maya@example.com", mail("Jo <j o@example.org>", "Malformed"), "pass none fail"],
  ]) {
    assert.equal(send(from, raw).status, 0);
    const { authentication, conversation_id } = newest();
    assert.equal(Object.values(authentication).join(" "), expected);
    const [message] = desk.call("get_conversation", { conversation_id }).messages;
    assert.deepEqual(message.cautions, expected.endsWith("fail") ? ["dmarc_failed"] : undefined);
  }
});

test("it is no relay", () => {
  assert.match(send("maya@example.com", mail("maya@example.com", "Relay"), "jo@example.org").stdout, /550 5\.1\.1/);
});

test("what was answered with 250 is there after SIGKILL", async () => {
  assert.match(send("maya@example.com", mail("maya@example.com", "Kept")).stdout, /TLS started[^]*250 2\.0\.0 Stored/);
  await desk.crashAndRestart();
  assert.equal(newest().untrusted_customer_content.subject, "Kept");
});
