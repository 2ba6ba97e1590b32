// Every page, empty and full, on each kind of screen. The screenshots are left in ./screenshots.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { SCREENS, inspect, launch, openPage, signIn } from "./support/browser.js";
import { Desk, OWNER } from "./support/desk.js";

const demo = await new Desk().serve("--demo");
const browser = await launch();
after(() => Promise.all([browser.close(), demo.stop()]));
demo.run(["--demo", "mail", "deliver"], "This is no mail.");

for (const [screen, options] of Object.entries(SCREENS)) {
  test(`a first run, ${screen}`, async (t) => {
    const desk = await new Desk().serve();
    t.after(() => desk.stop());
    const page = await openPage(t, browser, { ...options, timezoneId: "Asia/Tokyo" });
    await page.goto(desk.printed(/(\S+\/setup\/\S+)/));
    await inspect(page, `${screen}/setup`);
    await page.getByLabel("Company or team").fill("Corner Shop");
    await page.getByLabel("Your name").fill("Sam");
    await page.getByLabel("Email").fill(OWNER.email);
    await page.getByLabel("Password").fill(OWNER.password);
    await page.getByRole("button", { name: "Create workspace" }).click();
    await page.getByText("No mail yet").waitFor();
    assert.equal(desk.call("whoami").timezone, "Asia/Tokyo");
    await inspect(page, `${screen}/empty-inbox`);

    await page.goto(`${desk.url}/settings`);
    await inspect(page, `${screen}/empty-tokens`);
    await page.getByLabel("Name").fill("Triage agent");
    await page.getByRole("button", { name: "Create token" }).click();
    await page.getByText("Copy your token now").waitFor();
    await inspect(page, `${screen}/new-token`);
    await page.getByRole("button", { name: "Revoke Triage agent" }).click();
    await page.getByText("None yet").waitFor();
  });

  test(`the demo, ${screen}`, async (t) => {
    const page = await openPage(t, browser, options);
    await page.goto(demo.url);
    await inspect(page, `${screen}/sign-in`);
    await signIn(page, { email: demo.printed(/Email: +(\S+)/), password: demo.printed(/Password: (\S+)/) });
    await inspect(page, `${screen}/inbox`);
    for (const subject of ["Charged twice", "Group discount", "Change delivery", "Invoice with"]) {
      await page.goto(demo.url);
      await page.getByRole("link", { name: subject }).click();
      await page.locator("#subject").waitFor();
      await inspect(page, `${screen}/${subject.toLowerCase().replace(" ", "-")}`);
    }
    const request = `response_type=code&code_challenge=${"x".repeat(43)}&code_challenge_method=S256`;
    const body = JSON.stringify({ client_name: "Claude Code", redirect_uris: ["http://localhost/callback"] });
    const { client_id } = await (await fetch(`${demo.url}/oauth/register`, { method: "POST", body })).json();
    await page.goto(`${demo.url}/oauth/authorize?${request}&client_id=${client_id}`);
    await inspect(page, `${screen}/consent`);
    await page.goto(`${demo.url}/oauth/authorize?${request}&client_id=muse&redirect_uri=https://muse.ai/api/hatch/oauth/callback`);
    await page.getByLabel("Read only").check();
    await inspect(page, `${screen}/consent-read-only`);
    for (const path of ["settings/tokens", "settings/apps", "settings/mail", "settings/channels", "settings/channels/new", "settings/webhooks", "search?q=ordr", "nowhere"]) {
      await page.goto(`${demo.url}/${path}`);
      await inspect(page, `${screen}/${path.replace(/\W+/g, "-")}`);
    }
  });
}
