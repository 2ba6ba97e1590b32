// Shows what an assist has written above the composer's buttons. Nothing changes the text until that is taken, and Ctrl+Z takes it back.

import { all, around, composer, showProblem, textarea } from "./dom.js";

const [panel] = all(".assisted");
/** @type {AbortController | undefined} */
let asking;

/** @param {HTMLElement} button */
async function ask(button) {
  const body = new URLSearchParams({ assist: button.dataset.assist ?? "" });
  const text = textarea()?.value.trim() ?? "";
  if ("withText" in button.dataset && !text) return showProblem("Write something first.");
  if ("withText" in button.dataset) body.set("text", text);
  else body.set("language", new Intl.DisplayNames("en", { type: "language" }).of(navigator.language) ?? "");
  asking?.abort();
  const { signal } = (asking = new AbortController());
  panel?.replaceChildren("Writing…");
  const response = await fetch(panel?.dataset.address ?? "", { method: "POST", body, signal, headers: { "hx-request": "true" } }).catch(() => null);
  const answer = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html").body;
  if (signal.aborted) return;
  panel?.replaceChildren(...(response?.ok ? answer.childNodes : []));
  showProblem(response?.ok ? "" : answer.textContent || "The desk cannot be reached.");
  if (!textarea()?.matches(":focus")) all(".assisted .buttons > *")[0]?.focus();
}

/** @param {string} how A kind of message to add it to, "instead", or nothing. */
function take(how) {
  const text = all(".assisted .text")[0]?.textContent ?? "";
  panel?.replaceChildren();
  all(`#composer [name=kind][value="${how}"]`)[0]?.click();
  const field = textarea();
  field?.focus();
  if (!field || !how) return;
  field.setSelectionRange(how === "instead" ? 0 : field.value.length, field.value.length);
  document.execCommand("insertText", false, field.selectionStart > 0 ? `\n\n${text}` : text);
}

composer?.addEventListener("click", (event) => {
  const [assist, use] = [around(event, "[data-assist]"), around(event, "[data-use]")];
  if (use) take(use.dataset.use ?? "");
  if (!assist) return;
  assist.closest("details")?.querySelector("summary")?.click();
  ask(assist);
});
