// The help centre, as an agent, a writer and a reader meet it.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { SCREENS, inspect, launch, openPage, signIn } from "./support/browser.js";
import { CLIENTS } from "./support/clients.js";
import { Desk } from "./support/desk.js";

const browser = await launch();
after(() => browser.close());
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const QUESTION = "Can I send unused gear back for a refund?";

async function serve(t) {
  const desk = await new Desk().init("Fernhill Outdoor").serve();
  t.after(() => desk.stop());
  desk.listenOn(new URL(desk.url).host);
  return desk;
}

const press = (page, name) => Promise.all([page.waitForEvent("load"), page.getByRole("button", { name, exact: true }).click()]);

test("what an agent publishes is found in the help centre and the widget, until it is unpublished", async (t) => {
  const desk = await serve(t);
  const agent = await CLIENTS[0].connect(`${desk.url}/mcp`, { token: desk.run(["token", "create", "--label", "Writer", "--tier", "send", "--scope", "all"]) });
  t.after(() => agent.close());
  const call = async (name, input) => (await agent.call(name, input)).structuredContent.document;
  const publish = async (draft) => call("publish_content_document", { document_id: (await call("create_content_document", { type: "article", draft })).id, base_version: 1 });
  await publish({ title: "Opening hours", body: "The shop opens at nine." });
  const article = await publish({ title: "Returns", body: "Send unused gear back within 30 days for a full refund." });

  async function ask() {
    const page = await openPage(t, browser);
    await page.goto(`${desk.url}/help`);
    await page.getByRole("searchbox").fill(QUESTION);
    await press(page, "Search");
    await page.getByRole("button", { name: "Chat" }).click();
    const chat = page.frameLocator("iframe[title=Chat]");
    await chat.getByLabel("Message", { exact: true }).fill(QUESTION);
    await page.keyboard.press("Enter");
    return [page.getByRole("main"), chat];
  }
  const [results, chat] = await ask();
  await results.getByRole("link", { name: /Returns.*within 30 days/ }).waitFor();
  assert.equal(await chat.getByRole("log").getByRole("link", { name: "Returns" }).getAttribute("href"), article.url);

  await call("unpublish_content_document", { document_id: article.id });
  const [none, silent] = await ask();
  await none.getByText("Nothing was found").waitFor();
  await silent.getByText("Leave your email").waitFor();
  assert.doesNotMatch(await silent.getByRole("log").innerText(), /30 days/);
  assert.equal((await fetch(article.url)).status, 404);
});

test("a writer adds a language and a type, pastes a picture, publishes, and goes back a revision", async (t) => {
  const [desk, page] = [await serve(t), await openPage(t, browser)];
  const row = (name) => page.getByRole("group", { name });
  await page.goto(desk.url);
  await signIn(page);
  await page.goto(`${desk.url}/content/settings`);
  await row("Language 2").getByLabel("Code").fill("de");
  await row("Language 2").getByLabel("Name").fill("Deutsch");
  await page.getByRole("button", { name: "Save languages" }).click();
  await page.getByText("Saved.").waitFor();
  await page.getByLabel("What it is for").fill("Website");
  await press(page, "Create token");
  const headers = { authorization: `Bearer ${await page.locator(".snippet pre").innerText()}` };

  await page.getByRole("link", { name: "Types" }).click();
  await page.getByLabel("Title", { exact: true }).fill("Release notes");
  await page.getByLabel("Name for programs").fill("release");
  await row("Field 3").getByLabel("Field").fill("kinds");
  await row("Field 3").getByLabel("Kind").selectOption("list");
  await row("Field 3").getByLabel(/^Of/).selectOption("choice");
  await row("Field 3").getByLabel("Options").fill("new, fixed");
  await page.getByRole("button", { name: "Save type" }).click();
  await page.getByText("Saved.").waitFor();

  await page.goto(`${desk.url}/content/new?type=release`);
  const [body, preview] = [page.getByLabel("Body", { exact: true }), page.getByLabel("Preview of Body")];
  await page.getByLabel("Title", { exact: true }).fill("Spring");
  await page.getByLabel("Kinds").selectOption(["new", "fixed"]);
  await body.fill("It is **here**.\n\n");
  await body.evaluate((field, pixel) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([Uint8Array.from(atob(pixel), (it) => it.charCodeAt(0))], "tent.png", { type: "image/png" }));
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
  }, PIXEL);
  await preview.getByRole("img", { name: "tent.png" }).evaluate((image) => image.decode());
  assert.equal(await preview.locator("strong").innerText(), "here");
  await press(page, "Publish");
  await page.getByRole("link", { name: "Deutsch" }).click();
  await page.getByText("The original").first().waitFor();
  await page.getByLabel("Title", { exact: true }).fill("Frühling");
  await press(page, "Save draft");
  await page.getByText("Unpublished changes").waitFor();
  const { fields } = (await (await fetch(`${desk.url}/delivery/v1/documents`, { headers })).json()).documents[0];
  assert.deepEqual([fields.title, fields.kinds], [{ en: "Spring" }, ["new", "fixed"]]);

  await page.getByRole("link", { name: "Publish", exact: true }).click();
  await press(page, "Make it the draft");
  await page.getByText("Published", { exact: true }).waitFor();
  await page.getByRole("link", { name: "Open the public page" }).click();
  await page.getByRole("button", { name: "Ja", exact: true }).waitFor();
  await page.getByRole("img", { name: "tent.png" }).evaluate((image) => image.decode());
});

test("the demo's help centre is read without script, and is clean on each screen and in a pale colour", async (t) => {
  const demo = await new Desk().serve("--demo");
  t.after(() => demo.stop());
  const plain = await openPage(t, browser, { javaScriptEnabled: false });
  await plain.goto(`${demo.url}/help`);
  await plain.getByRole("link", { name: "Shipping times" }).click();
  await plain.getByRole("button", { name: "Yes" }).click();
  await plain.getByText("Thank you for telling us.").waitFor();
  await plain.getByLabel("Language: EN").click();
  await plain.getByRole("link", { name: "Deutsch" }).click();
  await plain.getByRole("heading", { name: "Lieferzeiten und Kosten" }).waitFor();

  for (const [screen, options] of Object.entries(SCREENS)) {
    const page = await openPage(t, browser, options);
    for (const path of ["", "/de", "/articles/shipping-times-and-costs", "/categories/looking-after-gear", "?q=wash+a+sleeping+bag", "?q=zzzz", "/articles/gone"]) {
      await page.goto(`${demo.url}/help${path}`);
      await inspect(page, `${screen}/help${path.replace(/\W+/g, "-")}`);
    }
    await page.goto(`${demo.url}/content`);
    await signIn(page, { email: demo.printed(/Email: +(\S+)/), password: demo.printed(/Password: (\S+)/) });
    await page.getByRole("link", { name: "Shipping times" }).click();
    await page.getByText("It helped 1 of 1").waitFor();
    await inspect(page, `${screen}/content-editor`);
    demo.run(["--demo", "call", "update_widget_settings", '{"widget_color": "#ffee55"}']);
  }
});
