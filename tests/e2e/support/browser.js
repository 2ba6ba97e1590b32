import assert from "node:assert/strict";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { OWNER } from "./desk.js";

const screenshot = (name) => new URL(`../screenshots/${name.replace(/[^\w/]+/g, "-")}.png`, import.meta.url).pathname;

export function launch(flags = []) {
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-sync", ...flags];
  return chromium.launch({ executablePath: process.env.CHROMIUM, args });
}

/** A page in a fresh profile. The test fails if a script throws, opens a dialog or breaks the CSP. */
export async function openPage(t, browser, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  const page = await context.newPage();
  const faults = [];
  page.setDefaultTimeout(15_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
  t.after(async () => {
    if (t.error) await page.screenshot({ path: screenshot(`failed/${t.name.slice(0, 20)}-${browser.contexts().length}`) });
    await context.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

/** Fills in the sign-in form that the page is showing. */
export async function signIn(page, { email, password } = OWNER) {
  await page.getByLabel("Email").fill(email);
  await page.getByLabel("Password").fill(password);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.waitForURL((url) => url.pathname !== "/login");
}

/** Opens an app's request for access, signs in, makes any choices, and allows it. */
export async function consent(page, url, choose = async () => {}) {
  await page.goto(url);
  await signIn(page);
  await choose();
  await page.getByRole("button", { name: "Allow access" }).click();
}

/** Checks that the page fits its width and has no serious fault of accessibility, and keeps a screenshot. */
export async function inspect(page, name) {
  await page.waitForLoadState();
  await page.screenshot({ path: screenshot(name), caret: "initial", fullPage: true });
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is too wide`);
  for (const frame of page.frames().filter((frame) => !frame.parentFrame() || frame.url().includes("/chat/"))) {
    await frame.evaluate(axe.source);
    const { violations } = await frame.evaluate(() => window.axe.run({ preload: false, iframes: false }));
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    assert.deepEqual(serious.map(({ id, nodes }) => `${name}: ${id} at ${nodes.map((node) => node.target)}`), []);
  }
}

export const SCREENS = {
  wide: {},
  "wide-dark": { colorScheme: "dark" },
  phone: { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true },
};
