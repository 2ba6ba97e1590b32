// The document editor's preview and pasted pictures, and a warning before unsaved text is left.
import { showProblem } from "./dom.js";

const PREVIEW_AFTER_MILLISECONDS = 250;
const form = document.getElementById("document");
// A refused form comes back with text that was not saved.
let isDirty = Boolean(form && document.querySelector("[data-unsaved]"));

/**
 * @param {string} address
 * @param {BodyInit} body
 * @returns {Promise<string | undefined>} The answer, unless it was a refusal, which is shown.
 */
async function post(address, body) {
  const response = await fetch(address, { method: "POST", body, headers: { "hx-request": "true" } }).catch(() => null);
  const text = (await response?.text()) ?? "";
  if (response?.ok) return text;
  showProblem(new DOMParser().parseFromString(text, "text/html").body.textContent || "The desk cannot be reached.");
  return undefined;
}

/** @param {HTMLTextAreaElement} field */
function enhance(field) {
  let timer = 0;
  const preview = async () => {
    const text = field.value;
    const html = await post("/content/preview", new URLSearchParams({ text }));
    if (html !== undefined && text === field.value && field.nextElementSibling) field.nextElementSibling.innerHTML = html;
  };
  const add = async (/** @type {Event} */ event, /** @type {DataTransfer | null} */ given) => {
    // A word processor puts a picture of the copied text beside the text.
    if (!given?.files.length || given.types.includes("text/rtf")) return;
    event.preventDefault();
    const body = new FormData();
    for (const file of given.files) body.append("files", file);
    const markdown = await post("/content/assets/files", body);
    field.focus();
    if (markdown) document.execCommand("insertText", false, markdown);
  };
  field.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(preview, PREVIEW_AFTER_MILLISECONDS);
  });
  field.addEventListener("paste", (event) => add(event, event.clipboardData));
  field.addEventListener("drop", (event) => add(event, event.dataTransfer));
}

if (form) {
  for (const field of form.querySelectorAll("textarea")) if ("markdown" in field.dataset) enhance(field);
  form.addEventListener("input", () => (isDirty = true));
  form.addEventListener("submit", () => (isDirty = false));
  addEventListener("beforeunload", (event) => isDirty && event.preventDefault());
}
