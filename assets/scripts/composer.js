// Keeps a half-written message for as long as the tab lives, and sends it on Ctrl+Enter.

/**
 * @param {HTMLFormElement} form
 * @param {HTMLTextAreaElement} field
 */
function keepDraft(form, field) {
  const key = `draft/${form.dataset.draft}`;
  const kind = /** @type {RadioNodeList} */ (form.elements.namedItem("kind"));
  /** @type {{kind: string, content: string, submitted?: boolean} | null} */
  const draft = JSON.parse(sessionStorage.getItem(key) ?? "null");
  const written = [...document.querySelectorAll(".message:not(.incoming) .text")].map((text) => text.textContent);
  // Only seeing it in the thread proves that it arrived: a post can fail, or meet an ended session.
  if (draft?.submitted && written.includes(draft.content.trimEnd())) {
    sessionStorage.removeItem(key);
  } else if (draft && !field.value) {
    [kind.value, field.value] = [draft.kind, draft.content];
  }
  for (const type of ["input", "submit"]) {
    form.addEventListener(type, () => {
      sessionStorage.setItem(key, JSON.stringify({ kind: kind.value, content: field.value, submitted: type === "submit" }));
    });
  }
}

const form = document.getElementById("composer");
const field = form?.querySelector("textarea");
if (form instanceof HTMLFormElement && field) {
  keepDraft(form, field);
  field.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    if (event.key === "Escape") field.blur();
  });
}
