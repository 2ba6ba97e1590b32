// Takes files that are chosen, pasted or dropped, and sends on Ctrl+Enter.
import { all, around, composer, showProblem, textarea } from "./dom.js";
import { field, save } from "./unsent.js";

let isSubmitting = false;

/** @param {FileList | null | undefined} chosen */
function attach(chosen) {
  const files = [...(chosen ?? [])];
  const most = Number(composer?.dataset.mostBytes);
  field("files").value = "";
  if (files.reduce((bytes, file) => bytes + file.size, 0) > most) showProblem(`A message's files may have ${most >> 20} MB together.`);
  else save(files);
}

composer?.addEventListener("input", ({ target }) => target === field("files") && attach(field("files").files));
for (const type of ["paste", "drop"]) {
  composer?.closest(".thread")?.addEventListener(type, (event) => {
    const data = event instanceof ClipboardEvent ? event.clipboardData : /** @type {DragEvent} */ (event).dataTransfer;
    // Text copied from an office program comes with a picture of itself.
    if (!data?.files.length || (type === "paste" && data.types.includes("text/plain"))) return;
    event.preventDefault();
    attach(data.files);
  });
}
composer?.closest(".thread")?.addEventListener("dragover", (event) => event.preventDefault());

// Files must have arrived, and no save may follow the sending.
composer?.addEventListener("submit", async (event) => {
  if (isSubmitting) return;
  event.preventDefault();
  isSubmitting = await save();
  // A form cannot be submitted while its submit event is still under way.
  if (isSubmitting) setTimeout(() => composer?.requestSubmit(event.submitter));
});

composer?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || around(event, ".menu")) return;
  if (event.ctrlKey || event.metaKey) {
    event.preventDefault();
    const buttons = all(".composer-foot > button:not([type])").filter((button) => button.checkVisibility());
    buttons.at(event.shiftKey ? 0 : -1)?.click();
  } else if (around(event, "input:not([type=file])")) {
    event.preventDefault();
    textarea()?.focus();
  }
});

composer?.querySelectorAll("textarea").forEach((text) => (text.selectionStart = text.value.length));
if (composer?.querySelector(".alert")) {
  // A reload must show the conversation, and not post the refused form again.
  history.replaceState(null, "", document.getElementById("frame")?.dataset.live);
  textarea()?.focus();
}
if (composer && location.search.endsWith("&editing")) textarea()?.focus();
if (composer && location.search.includes("&forward=")) field("to").focus();
