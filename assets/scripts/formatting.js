// Bold, lists and links, as Markdown around what is selected.
import { around, composer, textarea } from "./dom.js";

/** @type {Record<string, (selected: string) => [string, string, string]>} What goes before, in and after the selection. */
const FORMATS = {
  bold: (selected) => ["**", selected.trimEnd(), `**${selected.slice(selected.trimEnd().length)}`],
  list: (selected) => [/(^|\n)$/.test(textarea()?.value.slice(0, textarea()?.selectionStart) ?? "") ? "- " : "\n- ", selected.replaceAll("\n", "\n- "), ""],
  link: (selected) => [`[${selected || "text"}](`, "https://", ")"],
};

/** @param {string | undefined} name */
function format(name) {
  const [wrap, text] = [FORMATS[name ?? ""], textarea()];
  if (!text || !wrap) return;
  const { selectionStart: start, selectionEnd: end } = text;
  const [before, inside, after] = wrap(text.value.slice(start, end));
  text.focus();
  // The only way to insert text that Ctrl+Z can take back.
  document.execCommand("insertText", false, before + inside + after);
  text.setSelectionRange(start + before.length, start + before.length + inside.length);
}

composer?.addEventListener("click", (event) => format(around(event, "[data-format]")?.dataset.format));
composer?.addEventListener("keydown", (event) => {
  if (event.key !== "b" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  format("bold");
});
