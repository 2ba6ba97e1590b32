// Keeps what is being written on the server, and takes over what was written elsewhere.
import { all, composer, showProblem } from "./dom.js";

const SAVE_AFTER_MILLISECONDS = 400;
const TEXTS = ["content", "note"];
const address = composer?.dataset.keep ?? "";
const backup = `unsent/${document.getElementById("frame")?.dataset.member}${address}`;
/** @type {File[]} Until the server has them. */
let waitingFiles = [];
let isTouched = location.search.includes("&forward=");
let [isDirty, hasFailed, timer, saving] = [false, false, 0, Promise.resolve(true)];

/**
 * @param {string} name
 * @returns {HTMLInputElement}
 */
export function field(name) {
  return /** @type {HTMLInputElement} */ (composer?.elements.namedItem(name));
}

/**
 * One after another, so that an older text never lands on a newer one.
 * @param {File[]} files
 * @returns {Promise<boolean>} Whether the server has just what is shown.
 */
export function save(files = []) {
  clearTimeout(timer);
  waitingFiles.push(...files);
  isTouched ||= files.length > 0;
  return (saving = saving.then(() => (isDirty || waitingFiles.length ? post() : true)));
}

/** @returns {Promise<boolean>} */
async function post() {
  const [body, files, sent] = [new FormData(composer ?? undefined), waitingFiles, TEXTS.map((name) => field(name).value)];
  body.delete("files");
  for (const file of files) body.append("files", file);
  [isDirty, waitingFiles] = [false, []];
  const keepalive = files.length === 0 && sent.join().length < 15_000;
  const response = await fetch(address, { method: "POST", body, keepalive, headers: { "hx-request": "true" } }).catch(() => null);
  const kept = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html").body;
  if (hasFailed) showProblem("");
  hasFailed = !response?.ok;
  if (hasFailed) {
    isDirty = true;
    // Files that the server has refused would only be refused again.
    if (!kept.textContent) waitingFiles.push(...files);
    showProblem(kept.textContent || `${response?.status === 401 ? "You are signed out" : "The desk cannot be reached"}. What you wrote and attached is kept in this tab.`);
    return false;
  }
  const texts = [...kept.querySelectorAll("textarea")].map((text) => text.value);
  const isJoined = texts.some((text, index) => text !== sent[index]);
  TEXTS.forEach((name, index) => {
    const [text = "", before = ""] = [texts[index], sent[index]];
    if (text !== before) field(name).value = text.replace(before, () => field(name).value);
  });
  all(".uploads", kept).forEach((fresh, index) => {
    const shown = all(".uploads")[index];
    shown?.append(...all("label", fresh).filter((file) => !shown.querySelector(`[value="${file.querySelector("input")?.value}"]`)));
  });
  if (isJoined) showProblem("You also wrote in another place, and both texts are here now.");
  if (!isDirty) sessionStorage.removeItem(backup);
  return !isJoined;
}

/**
 * Other changes redraw the page around the composer. Until it is touched, it takes over all that has changed.
 * @param {HTMLElement | null} fresh
 */
function follow(fresh) {
  if (!composer || !fresh) return;
  // The conversation has been merged into another.
  if (fresh.dataset.keep !== address) return void save().then(() => location.reload());
  const parts = isTouched ? ["[name=next]"] : ["[name=next]", ".seen", ".addressee", ".addressing", ".uploads"];
  for (const part of parts) {
    const shown = all(part, composer);
    all(part, fresh).forEach((it, index) => shown[index]?.matches(":focus-within") || shown[index]?.replaceWith(it));
  }
  if (!isTouched) fresh.querySelectorAll("textarea").forEach((text) => (field(text.name).value = text.value));
}

if (composer) {
  composer.addEventListener("input", ({ target }) => {
    if (target === field("files")) return;
    // Choosing a kind of message is not yet writing one.
    isTouched ||= !(target instanceof HTMLInputElement && target.type === "radio");
    if (!isTouched) return;
    isDirty = true;
    sessionStorage.setItem(backup, JSON.stringify(["kind", ...TEXTS].map((name) => [name, field(name).value])));
    clearTimeout(timer);
    timer = setTimeout(save, SAVE_AFTER_MILLISECONDS);
  });
  document.addEventListener("htmx:before:swap", (event) => {
    follow(new DOMParser().parseFromString(/** @type {CustomEvent} */ (event).detail.ctx.text, "text/html").getElementById("composer"));
  });
  addEventListener("pagehide", () => isDirty && post());
  addEventListener("online", () => save());
  // A page that the Back button brings back would still show what has been sent.
  addEventListener("pageshow", (event) => event.persisted && location.reload());

  for (const [name, value] of JSON.parse(sessionStorage.getItem(backup) ?? "[]")) [field(name).value, isDirty, isTouched] = [value, true, true];
  save();
}
