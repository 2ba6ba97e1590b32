import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, chownSync, existsSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const PASSWORD = 'pa"ss\\wörd';
const ACCESS_TOKEN = "access-token";
// Postfix accepts mail for others too, and then bounces it.
const DELIVERABLE = ["support@shop.example", "bounces@shop.example", ...["maya", "ana", "ben", "cora", "dev", "gus", "jo", "copied", "hidden", "supplier"].map((name) => `${name}@example.com`)];
// Postfix runs only as root, and neither server keeps mail as root.
const asRoot = (...command) => (process.getuid() === 0 ? command : ["sudo", ...command]);
const [UID, GID] = process.getuid() === 0 ? [65534, 65534] : [process.getuid(), process.getgid()];
const run = ([program, ...args]) => execFileSync(program, args, { encoding: "utf8", stdio: "pipe" });

export async function eventually(what, check, seconds = 30) {
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(50)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`never happened: ${what}`);
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts a program, and returns the way to stop it once its port answers. */
export async function daemon([program, ...args], port) {
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "inherit"] });
  const exited = once(child, "exit");
  await eventually(`${program} listens`, () => {
    const socket = connect(port, "127.0.0.1");
    return once(socket, "connect").then(() => socket.destroy(), () => false);
  });
  return () => child.kill() && exited;
}

/** Dovecot and Postfix on loopback, for shop.example and example.com. Nothing leaves them. */
export class MailServers {
  home = mkdtempSync(join(tmpdir(), "helpdesk-mail-"));
  certificate = join(this.home, "ca.pem");

  async start() {
    chmodSync(this.home, 0o755);
    this.ports = { imap: await freePort(), imaps: await freePort(), smtp: await freePort(), smtps: await freePort() };
    this.#issueCertificate();
    this.provider = await oauthProvider();
    await this.startDovecot();
    await this.#startPostfix();
    return this;
  }

  /** A server as `connect_channel` takes it. */
  server(kind, security, password = PASSWORD) {
    return { host: "127.0.0.1", port: this.ports[security === "tls" ? `${kind}s` : kind], security, password };
  }

  maildir(address, folder = "") {
    const path = join(this.home, "mail", address, folder);
    for (const part of ["../", "", "tmp", "new", "cur"]) {
      if (!existsSync(join(path, part))) chownSync(mkdirSync(join(path, part), { recursive: true }), UID, GID);
    }
    return path;
  }

  /** Puts a mail straight into a mailbox. `flags` are Maildir's letters. */
  put(address, mail, { folder, flags, date = new Date() } = {}) {
    const [maildir, name] = [this.maildir(address, folder), `${Date.now()}.${randomUUID()}`];
    const [draft, path] = [join(maildir, "tmp", name), flags === undefined ? join(maildir, "new", name) : join(maildir, "cur", `${name}:2,${flags}`)];
    writeFileSync(draft, mail);
    chownSync(draft, UID, GID);
    utimesSync(draft, date, date);
    renameSync(draft, path);
    return path;
  }

  files(address) {
    const maildir = this.maildir(address);
    return ["new", "cur"].flatMap((part) => readdirSync(join(maildir, part)).map((name) => join(maildir, part, name)));
  }

  mailsOf(address) {
    return this.files(address).map((path) => readFileSync(path, "utf8"));
  }

  async startDovecot(extra = "") {
    const { home, ports } = this;
    this.#write("oauth.conf", `tokeninfo_url = ${this.provider.url}/tokeninfo?token=\nusername_attribute = email\n`);
    this.#write("dovecot.conf", `
      base_dir = ${home}/dovecot
      state_dir = ${home}/dovecot-state
      log_path = ${home}/dovecot.log
      protocols = imap
      listen = 127.0.0.1
      ssl_cert = <${home}/server.pem
      ssl_key = <${home}/server.key
      auth_mechanisms = plain login xoauth2
      auth_failure_delay = 0
      mail_location = maildir:${home}/mail/%u
      mailbox_idle_check_interval = 1h
      passdb {\n driver = oauth2\n mechanisms = xoauth2\n args = ${home}/oauth.conf\n }
      passdb {\n driver = static\n mechanisms = plain login\n args = password={PLAIN.BASE64}${Buffer.from(PASSWORD).toString("base64")}\n }
      userdb {\n driver = static\n args = uid=${UID} gid=${GID}\n }
      namespace inbox {\n inbox = yes\n mailbox Unwanted {\n special_use = \\Junk\n auto = create\n }\n }
      service imap-login {\n inet_listener imap {\n port = ${ports.imap}\n }\n inet_listener imaps {\n port = ${ports.imaps}\n }\n }
      service auth {\n unix_listener ${home}/auth {\n mode = 0666\n }\n }
      service anvil {\n unix_listener anvil-auth-penalty {\n mode = 0\n }\n }
      ${extra}
    `);
    this.stopDovecot = await daemon(asRoot("/usr/sbin/dovecot", "-F", "-c", join(home, "dovecot.conf")), ports.imap);
  }

  async stop() {
    await Promise.all([this.stopDovecot(), this.stopPostfix(), once(this.provider.close(), "close")]);
    run(asRoot("rm", "-rf", this.home));
  }

  async #startPostfix() {
    const { home, ports } = this;
    ["postfix", "queue"].forEach((folder) => mkdirSync(join(home, folder)));
    this.maildir("postmaster@shop.example");
    this.#write("postfix/main.cf", `
      compatibility_level = 3.6
      myhostname = mx.example
      queue_directory = ${home}/queue
      data_directory = ${home}/postfix-data
      maillog_file_prefixes = ${home}
      maillog_file = ${home}/postfix.log
      inet_protocols = ipv4
      smtpd_peername_lookup = no
      mydestination =
      mynetworks =
      alias_maps =
      default_transport = error:5.1.2 Nothing leaves this server
      virtual_mailbox_domains = shop.example, example.com
      virtual_mailbox_base = ${home}/mail
      virtual_mailbox_maps = inline:{ ${DELIVERABLE.map((address) => `${address}=${address}/`).join(" ")} }
      smtpd_reject_unlisted_recipient = no
      virtual_minimum_uid = 1
      virtual_uid_maps = static:${UID}
      virtual_gid_maps = static:${GID}
      smtpd_tls_chain_files = ${home}/server.key, ${home}/server.pem
      smtpd_tls_security_level = may
      smtpd_tls_auth_only = yes
      smtpd_sasl_auth_enable = yes
      smtpd_sasl_type = dovecot
      smtpd_sasl_path = ${home}/auth
      smtpd_relay_restrictions = permit_sasl_authenticated, reject_unauth_destination
    `);
    this.#write("postfix/master.cf", `
      127.0.0.1:${ports.smtp} inet n - n - - smtpd
      127.0.0.1:${ports.smtps} inet n - n - - smtpd -o smtpd_tls_wrappermode=yes
      cleanup unix n - n - 0 cleanup
      qmgr unix n - n 300 1 qmgr
      tlsmgr unix - - n 1000? 1 tlsmgr
      rewrite unix - - n - - trivial-rewrite
      ${["bounce", "defer", "trace"].map((name) => `${name} unix - - n - 0 bounce`).join("\n")}
      ${["error", "proxymap"].map((name) => `${name} unix - - n - - ${name}`).join("\n")}
      anvil unix - - n - 1 anvil
      virtual unix - n n - - virtual
      postlog unix-dgram n - n - 1 postlogd
    `);
    run(asRoot("/usr/sbin/postfix", "-c", join(home, "postfix"), "check"));
    this.stopPostfix = await daemon(asRoot("/usr/lib/postfix/sbin/master", "-c", join(home, "postfix")), ports.smtp);
  }

  #issueCertificate() {
    const issue = (name, ...more) => {
      const files = ["-keyout", join(this.home, `${name}.key`), "-out", join(this.home, `${name}.pem`)];
      run(["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", `/CN=${name}`, ...files, ...more]);
    };
    issue("ca");
    issue("server", "-CA", this.certificate, "-CAkey", join(this.home, "ca.key"), "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE");
  }

  /** Dated in the past, because Postfix waits for a file that has only just changed. */
  #write(name, text) {
    writeFileSync(join(this.home, name), text.replace(/^ +/gm, ""));
    utimesSync(join(this.home, name), 1, 1);
  }
}

/** Stands in for Google: it consents at once, gives out one access token, and vouches for that to Dovecot. */
async function oauthProvider() {
  let signedIn;
  const server = createHttpServer((request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, "http://provider");
    const json = (status, body) => response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (pathname === "/authorize") {
      signedIn = query.get("login_hint");
      return response.writeHead(302, { location: `${query.get("redirect_uri")}?code=granted&state=${query.get("state")}` }).end();
    }
    if (pathname === "/token") return json(200, { access_token: ACCESS_TOKEN, expires_in: 3600, refresh_token: "refresh-token" });
    return query.get("token") === ACCESS_TOKEN ? json(200, { email: signedIn }) : json(401, {});
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return Object.assign(server, { url: `http://127.0.0.1:${server.address().port}` });
}
