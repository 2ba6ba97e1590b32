// Keeps what is being written on the server, takes files that are chosen, pasted or dropped, and sends on Ctrl+Enter.
import { all, around, composer, showProblem, textarea } from "./dom.js";

const SAVE_AFTER_MILLISECONDS = 400;

/**
 * @param {HTMLFormElement} form
 * @param {HTMLTextAreaElement} text
 */
function attend(form, text) {
  const address = form.dataset.keep ?? "";
  const backup = `unsent/${document.getElementById("frame")?.dataset.member}${address}`;
  /** @param {string} name */
  const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
  let [isDirty, isSubmitting, timer, saving] = [false, false, 0, Promise.resolve(true)];

  /**
   * @param {File[]} files
   * @returns {Promise<boolean>}
   */
  async function post(files) {
    const body = new FormData(form);
    body.delete("files");
    for (const file of files) body.append("files", file);
    isDirty = false;
    const keepalive = files.length === 0 && text.value.length < 15_000;
    const response = await fetch(address, { method: "POST", body, keepalive, headers: { "hx-request": "true" } }).catch(() => null);
    const html = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html").body;
    if (!response?.ok) {
      isDirty = true;
      const isSignedOut = response?.status === 401;
      showProblem(html.textContent || `${isSignedOut ? "You are signed out" : "The desk cannot be reached"}. Your text is kept in this tab.`);
      return false;
    }
    if (files.length) all(".uploads", form)[0]?.replaceChildren(...html.children);
    if (!isDirty) sessionStorage.removeItem(backup);
    return true;
  }

  /** One after another, so that an older text never lands on a newer one. */
  const save = (/** @type {File[]} */ files = []) => {
    clearTimeout(timer);
    return (saving = saving.then(() => (isDirty || files.length ? post(files) : true)));
  };

  /** @param {FileList | null | undefined} chosen */
  function attach(chosen) {
    const files = [...(chosen ?? [])];
    const most = Number(form.dataset.mostBytes);
    field("files").value = "";
    if (files.reduce((bytes, file) => bytes + file.size, 0) > most) showProblem(`A message's files may have ${most >> 20} MB together.`);
    else save(files);
  }

  form.addEventListener("input", ({ target }) => {
    if (target === field("files")) return attach(field("files").files);
    isDirty = true;
    sessionStorage.setItem(backup, JSON.stringify([field("kind").value, text.value]));
    clearTimeout(timer);
    timer = setTimeout(save, SAVE_AFTER_MILLISECONDS);
  });

  for (const type of ["paste", "drop"]) {
    form.closest(".thread")?.addEventListener(type, (event) => {
      const data = event instanceof ClipboardEvent ? event.clipboardData : /** @type {DragEvent} */ (event).dataTransfer;
      // Text copied from an office program comes with a picture of itself.
      if (!data?.files.length || (type === "paste" && data.types.includes("text/plain"))) return;
      event.preventDefault();
      attach(data.files);
    });
  }
  form.closest(".thread")?.addEventListener("dragover", (event) => event.preventDefault());

  // Files must have arrived, and no save may follow the sending.
  form.addEventListener("submit", async (event) => {
    if (isSubmitting) return;
    event.preventDefault();
    isDirty = true;
    if (!(await save())) return;
    isSubmitting = true;
    form.requestSubmit(event.submitter);
  });

  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || around(event, ".menu")) return;
    if (event.ctrlKey || event.metaKey) {
      event.preventDefault();
      const buttons = all(".composer-foot > button:not([type])", form).filter((button) => button.checkVisibility());
      buttons.at(event.shiftKey ? 0 : -1)?.click();
    } else if (around(event, "input:not([type=file])")) {
      event.preventDefault();
      text.focus();
    }
  });

  addEventListener("pagehide", () => isDirty && post([]));

  const [kind, content] = JSON.parse(sessionStorage.getItem(backup) ?? "[]");
  if (content && content !== text.value) {
    [field("kind").value, text.value, isDirty] = [kind, content, true];
    save();
  }
  text.selectionStart = text.value.length;
  if (form.querySelector(".alert")) text.focus();
  if (location.search.includes("&forward=")) field("to").focus();
}

if (composer && textarea) attend(composer, textarea);
