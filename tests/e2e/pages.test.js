// Every page, empty and full, on each kind of screen. The screenshots are left in ./screenshots.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { SCREENS, inspect, launch, openPage, signIn } from "./support/browser.js";
import { Desk, OWNER } from "./support/desk.js";

const demo = await new Desk().serve("--demo");
const browser = await launch();
after(() => Promise.all([browser.close(), demo.stop()]));
demo.run(["--demo", "mail", "deliver"], "This is no mail.");

const SETTINGS = ["profile", "workspace", "members", "channels", "channels/new/twilio", "mail", "widgets", "widgets/2", "answers", "tags", "responses", "hours", "workflows", "workflows/new", "routines", "routines/new?recipe=morning_triage", "tokens", "apps", "webhooks", "audit"];
const PAGES = ["notifications", "contacts", "campaigns", "campaigns/new", "campaigns/lists", "content", "content/new", "content/assets", "content/types", "content/settings", "activity", "reports", "knowledge", "knowledge/gaps", "knowledge/new", "knowledge/try?q=can+I+swap+it+for+another+size", "search?q=ordr", ...SETTINGS.map((name) => `settings/${name}`)];

async function inspectAll(page, desk, prefix, paths) {
  for (const path of paths) {
    await page.goto(`${desk.url}/${path}`);
    await inspect(page, prefix + path.replace(/\W+/g, "-"));
  }
}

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
    await page.getByText("Your desk is ready").waitFor();
    assert.equal(desk.call("whoami").timezone, "Asia/Tokyo");
    await inspect(page, `${screen}/empty-inbox`);

    await inspectAll(page, desk, `${screen}/empty-`, PAGES);
    await page.goto(`${desk.url}/settings/tokens`);
    await page.getByLabel("Name").fill("Triage agent");
    await page.getByRole("button", { name: "Create token" }).click();
    await page.getByText("Copy your token now").waitFor();
    await inspect(page, `${screen}/new-token`);
    await page.getByRole("button", { name: "Revoke Triage agent" }).click();
    await page.getByText("None yet").waitFor();

    await page.goto(`${desk.url}/settings/members`);
    await page.getByLabel("Name").fill("Noor");
    await page.getByRole("textbox", { name: "Email" }).fill("noor@example.com");
    await page.getByRole("button", { name: "Invite", exact: true }).click();
    await page.getByLabel("Change Noor").click();
    await inspect(page, `${screen}/invited`);
    await page.goto(await page.locator(".snippet pre").innerText());
    await inspect(page, `${screen}/join`);
  });

  test(`the demo, ${screen}`, async (t) => {
    const page = await openPage(t, browser, options);
    await page.goto(demo.url);
    await inspect(page, `${screen}/sign-in`);
    await signIn(page, { email: demo.printed(/Email: +(\S+)/), password: demo.printed(/Password: (\S+)/) });
    await inspect(page, `${screen}/inbox`);
    for (const subject of ["Charged twice", "Group discount", "Change delivery", "Invoice with", "Kofi Mensah", "Which size"]) {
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
    await inspectAll(page, demo, `${screen}/`, [...PAGES, "settings/channels/new", "contact", "contacts/1", "inbox?view=all&priority=high", "forgot", "nowhere"]);
    await page.goto(`${demo.url}/knowledge`);
    await page.getByRole("link", { name: "Returns and exchanges" }).click();
    await page.getByText("Versions").waitFor();
    await inspect(page, `${screen}/knowledge-entry`);
    await page.goto(`${demo.url}/contacts/1?merge=2`);
    await inspect(page, `${screen}/contact-merge`);
    await page.goto(demo.url);
    await page.keyboard.press("Control+k");
    await inspect(page, `${screen}/palette`);
    await page.keyboard.press("Escape");
    // Keys go to the palette until the browser has moved the focus out of it.
    await page.waitForFunction(() => !document.activeElement.closest("dialog"));
    for (const key of ["x", "J", "a"]) await page.keyboard.press(key);
    await inspect(page, `${screen}/selection`);
    for (const key of ["Escape", "r"]) await page.keyboard.press(key);
    await page.getByLabel("Reply", { exact: true }).fill("Hello {{first_name}}, we are **on it**.");
    await page.getByRole("button", { name: "Preview" }).click();
    await page.getByRole("button", { name: "Send as previewed" }).waitFor();
    await inspect(page, `${screen}/bulk-reply`);
  });
}
