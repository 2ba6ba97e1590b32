// After an @ in a note, offers the colleagues whose names begin so. Tab or Enter takes the first.
import { all, around, composer } from "./dom.js";

const [list] = all(".mentions");
const textarea = /** @type {HTMLTextAreaElement | null | undefined} */ (composer?.querySelector("[name=note]"));

/** @returns {string | undefined} */
function begun() {
  return textarea?.value.slice(0, textarea.selectionStart).match(/(?:^|\s)@(\p{L}*)$/u)?.[1];
}

/** @param {HTMLElement | undefined} button */
function mention(button) {
  const typed = begun();
  if (!textarea || !button || typed === undefined) return;
  textarea.focus();
  textarea.selectionStart -= typed.length;
  document.execCommand("insertText", false, `${button.textContent} `);
}

textarea?.addEventListener("input", () => {
  const typed = begun()?.toLowerCase();
  const buttons = all(".mentions button");
  for (const button of buttons) button.hidden = typed === undefined || !button.textContent?.toLowerCase().startsWith(typed);
  list?.toggleAttribute("hidden", buttons.every((button) => button.hidden));
});

textarea?.addEventListener("keydown", (event) => {
  if (!list?.checkVisibility() || !["Tab", "Enter"].includes(event.key) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  mention(all(".mentions button:not([hidden])")[0]);
});

list?.addEventListener("click", (event) => mention(around(event, "button")));
