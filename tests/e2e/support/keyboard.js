import assert from "node:assert/strict";

const MOST_TABS = 200;

/** Keys by name, set apart by spaces. */
export async function press(page, keys) {
  for (const key of keys.split(" ")) await page.keyboard.press(key);
}

/** Presses keys that lead to another page, and waits until its scripts have run. */
export async function follow(page, keys) {
  await Promise.all([page.waitForEvent("load"), press(page, keys)]);
}

/** Fails if Tab never gets there. */
export async function tabTo(locator) {
  await locator.waitFor();
  for (let presses = 0; presses < MOST_TABS; presses++) {
    if (await locator.evaluate((element) => element === document.activeElement)) return;
    await locator.page().keyboard.press("Tab");
  }
  assert.fail(`Tab does not reach ${locator}`);
}

export async function activate(locator) {
  await tabTo(locator);
  await locator.page().keyboard.press("Enter");
}

/** Runs the palette's best match. */
export async function command(page, words) {
  await page.keyboard.press("Control+k");
  await page.keyboard.type(`${words}\n`);
}
