// After a slash at the start of a line, offers the saved responses that have what follows it. Tab or Enter takes the marked one.

import { all, around, composer } from "./dom.js";
import { field } from "./unsent.js";

const [list] = all(".responses");
const textarea = /** @type {HTMLTextAreaElement | null | undefined} */ (composer?.querySelector("[name=content]"));

/** @returns {string | undefined} */
function begun() {
  return textarea?.value.slice(0, textarea.selectionStart).match(/(?:^|\n)\/([^/\n]{0,40})$/)?.[1];
}

async function offer() {
  const typed = begun();
  const response = typed === undefined ? null : await fetch(`${list?.dataset.address}?q=${encodeURIComponent(typed)}`).catch(() => null);
  const html = response?.ok ? await response.text() : "";
  if (list && typed === begun()) list.innerHTML = html;
}

/** @param {HTMLElement | undefined} button */
function insert(button) {
  const typed = begun();
  if (!textarea || !button || typed === undefined) return;
  field("response_id").value = button.dataset.id ?? "";
  textarea.focus();
  textarea.selectionStart -= typed.length + 1;
  document.execCommand("insertText", false, button.dataset.text);
}

textarea?.addEventListener("input", () => {
  if (!textarea.value) field("response_id").value = "";
  offer();
});

textarea?.addEventListener("keydown", (event) => {
  const buttons = all(".responses button").filter((button) => button.checkVisibility());
  const place = buttons.findIndex((button) => button.matches(".chosen"));
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (place < 0 || event.ctrlKey || event.metaKey || !(step || ["Tab", "Enter", "Escape"].includes(event.key))) return;
  event.preventDefault();
  event.stopPropagation();
  if (step) for (const button of buttons) button.classList.toggle("chosen", button === buttons.at((place + step) % buttons.length));
  else if (event.key === "Escape") list?.replaceChildren();
  else insert(buttons[place]);
});

composer?.addEventListener("click", (event) => {
  if (!textarea || !around(event, "[data-responses]")) return insert(around(event, ".responses button"));
  textarea.focus();
  document.execCommand("insertText", false, /(^|\n)$/.test(textarea.value.slice(0, textarea.selectionStart)) ? "/" : "\n/");
});

// A WhatsApp template replaces the text, with its first gap ready to be typed over.
composer?.addEventListener("click", (event) => {
  const text = around(event, "[data-template]")?.textContent;
  if (!textarea || !text) return;
  textarea.focus();
  textarea.select();
  document.execCommand("insertText", false, text);
  const gap = /\{\{.*?\}\}/.exec(text);
  if (gap) textarea.setSelectionRange(gap.index, gap.index + gap[0].length);
});
