import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const OWNER = { email: "sam@example.com", password: "correct horse battery staple" };

/** The real executable in a scratch folder, on a free loopback port. */
export class Desk {
  home = mkdtempSync(join(tmpdir(), "helpdesk-"));
  environment = { ...process.env };

  constructor(config = "") {
    this.config = config.includes("[ai]") ? config : `ai.embedding_model = "off"\n${config}`;
    this.listenOn("127.0.0.1:0");
  }

  listenOn(address) {
    writeFileSync(join(this.home, "helpdesk.toml"), `listen = "${address}"\n${this.config}`);
  }

  run(args, input = "") {
    return execFileSync(process.env.HELPDESK_BIN, args, { cwd: this.home, input, encoding: "utf8", stdio: "pipe" }).trim();
  }

  call(operation, input = {}) {
    return JSON.parse(this.run(["call", operation, JSON.stringify(input)]));
  }

  init(workspace = "Main") {
    this.run(["init", "--workspace", workspace, "--email", OWNER.email, "--name", "Sam", "--password-stdin"], OWNER.password);
    return this;
  }

  deliver(from, subject, body, headers = "") {
    const mail = `From: ${from}\nTo: support@shop.example\nSubject: ${subject}\n${headers}\n${body}\n`;
    return JSON.parse(this.run(["mail", "deliver"], mail)).conversation_id;
  }

  async serve(...flags) {
    this.server = spawn(process.env.HELPDESK_BIN, ["serve", ...flags], { cwd: this.home, env: this.environment, stdio: ["ignore", "pipe", "pipe"] });
    this.log = "";
    this.server.stderr.on("data", (chunk) => (this.log += chunk));
    const exit = once(this.server, "close").then(() => [null]);
    const [greeting] = await Promise.race([once(this.server.stdout, "data"), exit]);
    if (!greeting) throw new Error(`the server did not start: ${this.log}`);
    this.greeting = String(greeting);
    this.url = this.printed(/serving (\S+)/);
    return this;
  }

  async crashAndRestart(meanwhile = () => {}) {
    this.server.kill("SIGKILL");
    await once(this.server, "exit");
    await meanwhile();
    this.listenOn(new URL(this.url).host);
    await this.serve();
  }

  printed(pattern) {
    return this.greeting.match(pattern)[1];
  }

  async stop() {
    if (this.server?.kill()) await once(this.server, "exit");
    rmSync(this.home, { recursive: true, force: true });
  }
}
