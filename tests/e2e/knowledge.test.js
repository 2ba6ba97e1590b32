// The knowledge base with the real embedding model, fetched from a mirror of our own, and with llama.cpp's server.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { createServer } from "node:http";
import { after, test } from "node:test";
import { inspect, launch, openPage, signIn } from "./support/browser.js";
import { Desk } from "./support/desk.js";
import { command, press } from "./support/keyboard.js";
import { daemon, eventually, freePort } from "./support/mail-servers.js";

const cached = (path) => new URL(`.cache/${path}`, import.meta.url).pathname;
const browser = await launch();
after(() => browser.close());

async function listen(t, answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

async function startDesk(t, more = "", held = Promise.resolve()) {
  const fetched = [];
  const hub = await listen(t, async (request, response) => {
    await held;
    fetched.push(request.url);
    createReadStream(cached(request.url.replace("/resolve/main", ""))).pipe(response);
  });
  const desk = await new Desk(`network.allow_private_pages = ["127.0.0.1/32"]\n[ai]\nmodel_hub = "${hub}"\n${more}`).init().serve();
  t.after(() => desk.stop());
  return { desk, fetched };
}

const write = (desk, name, body) => desk.call("add_knowledge_text", { name, body, audience: "customers" }).source.id;
const status = (desk, source_id) => desk.call("get_knowledge_source", { source_id }).source.status;
const completed = (desk, id) => eventually("the source's completion", () => status(desk, id) === "completed");

test("the model is fetched once, and finds articles and groups gaps by their meaning", async (t) => {
  let release;
  const { desk, fetched } = await startDesk(t, "", new Promise((resolve) => (release = resolve)));
  write(desk, "Refunds", "We return your money within five days of receiving the goods.");
  write(desk, "Delivery", "Couriers bring each parcel to your door.");
  const last = write(desk, "Signing in", "If you forget your password, ask for a new one on the login page.");
  const best = (query) => desk.call("search_knowledge", { query }).results[0]?.source.name;
  assert.deepEqual([status(desk, last), best("parcel")], ["processing", "Delivery"]);
  release();
  await completed(desk, last);
  await desk.crashAndRestart();
  assert.deepEqual(["reimbursement", "shipping", "locked out", "Refundd"].map(best), ["Refunds", "Delivery", "Signing in", "Refunds"]);
  assert.equal(fetched.length, 2);

  for (const question of ["Do you sell gift cards?", "Are you hiring?", "Can I buy a gift card?"]) desk.call("a2a_knowledge_agent", { question });
  assert.deepEqual(desk.call("list_knowledge_gaps").gaps.map((gap) => gap.times_asked), [2, 1]);
});

test("a site and a PDF are added in the browser, and an article's link goes into a reply", async (t) => {
  const pages = {
    "/help/": ["Help", 'Everything about our gear, from <a href="poles">poles</a> to <a href="boots">boots</a>, is explained here.'],
    "/help/poles": ["Repairing a tent pole", "Slide the splint over the break and tape both ends."],
    "/help/boots": ["Waxing boots", "Warm the leather, then rub the wax in."],
  };
  const site = await listen(t, ({ url }, response) => {
    response.writeHead(pages[url] ? 200 : 404, { "content-type": "text/html" }).end(`<title>${pages[url]?.[0]}</title><main><p>${pages[url]?.[1]}</p></main>`);
  });
  const [{ desk }, page] = [await startDesk(t), await openPage(t, browser)];
  await page.setContent("<h1>Stove manual</h1><p>Clean the jet with the needle if the flame burns yellow.</p>");
  const manual = { name: "stove.pdf", mimeType: "application/pdf", buffer: await page.pdf() };
  await page.goto(`${desk.url}/knowledge`);
  await signIn(page);
  await page.getByText("Add a page or site").click();
  await page.getByLabel("Address").fill(`${site}/help/`);
  await page.getByLabel("All pages below it").check();
  await inspect(page, "wide/knowledge-adding");
  await page.getByRole("button", { name: "Add", exact: true }).click();
  await page.getByText("Add files").click();
  await page.getByLabel("Files", { exact: true }).setInputFiles(manual);
  await page.getByRole("button", { name: "Upload" }).click();
  await page.getByText(/A site of 3 pages · read/).waitFor();
  await page.locator("#sources:not([data-busy])").waitFor();
  await inspect(page, "wide/knowledge-site");

  await page.keyboard.type("qwhat if the stove flame burns yellow\n");
  await page.getByRole("region", { name: "The answer" }).getByText("Clean the jet").waitFor();
  await page.getByLabel("Who asks").selectOption("customers");
  await page.getByRole("button", { name: "Ask" }).click();
  await page.getByText("No answer would be given").waitFor();

  await page.goto(`${desk.url}/conversations/${desk.deliver("jo@example.com", "Help", "One of the rods of my tent snapped.")}`);
  await page.locator(".suggestions summary").first().getByText("Repairing a tent pole").click();
  await press(page, "r");
  await page.keyboard.type("See ");
  await command(page, "insert the link of rep");
  assert.equal(await page.locator("textarea:visible").inputValue(), `See [Repairing a tent pole](<${site}/help/poles>)`);
  await inspect(page, "wide/knowledge-beside");
  await page.goto(`${desk.url}/knowledge?kind=url`);
  await page.getByRole("link", { name: "Waxing boots" }).click();
  await page.getByText("Scans").waitFor();
  await inspect(page, "wide/knowledge-page");
});

test("llama.cpp's server takes our request, and its answer and its count of tokens come back", async (t) => {
  const port = await freePort();
  const flags = ["--host", "127.0.0.1", "--port", String(port), "--api-key", "sesame", "--temp", "0", "--threads", "2", "--offline", "--log-disable"];
  t.after(await daemon([cached("llama/bin/llama-server"), "--model", cached("small.gguf"), ...flags], port));
  await eventually("the model's loading", async () => (await fetch(`http://127.0.0.1:${port}/health`)).ok);
  const { desk } = await startDesk(t, `base_url = "http://127.0.0.1:${port}/v1"\nmodel = "small"\napi_key = "sesame"\ntimeout_seconds = 200`);
  await completed(desk, write(desk, "Returns", "You can return unused gear within 45 days."));
  const answer = desk.call("a2a_knowledge_agent", { question: "Within how many days can I return gear?" });
  assert.deepEqual([answer.is_written_by_model, answer.sources, answer.notice], [true, ["Returns"], undefined]);
  assert.match(answer.response, /45 days/);
  const { calls, input_tokens, output_tokens } = desk.call("get_ai_usage");
  assert.ok(calls === 1 && input_tokens > 100 && output_tokens > 0 && output_tokens < 1500, `${input_tokens}, ${output_tokens}`);
});
