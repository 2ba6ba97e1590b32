// Ctrl+K lists every control of the page that has `data-command`, with its key.
import { all, around } from "./dom.js";
import { filter } from "./menus.js";

const KEYS_WITHOUT_CONTROLS = [
  ["Next and previous conversation", "J K"],
  ["Select a conversation; a range", "X ⇧X"],
  ["Send and resolve; only send", "Ctrl ↵, Ctrl ⇧ ↵"],
  ["Leave a field, a menu or the selection", "Esc"],
];

/**
 * One in a closed menu or a hidden pane counts, but not the selection's while nothing is selected.
 * @param {HTMLElement} control
 * @returns {boolean}
 */
export function isAvailable(control) {
  return control.closest(".bulk")?.checkVisibility() ?? true;
}

/** @param {HTMLElement} control */
export function press(control) {
  control.click();
  const fields = control.matches(".composer label:has([type=radio], [type=checkbox])") ? all(".composer :is([name=to], textarea)") : [];
  const field = control.matches("input") ? control : fields.find((it) => it.checkVisibility());
  (control.querySelector("[name=copying]") ? all("[name=cc]")[0] : field)?.focus();
}

export function openPalette() {
  const dialog = document.getElementById("palette");
  const input = dialog?.querySelector("input");
  if (!dialog || !input || dialog.matches(":popover-open")) return;
  /**
   * @param {string} name
   * @param {string | undefined} key
   * @param {() => void} run
   * @returns {HTMLButtonElement}
   */
  const item = (name, key, run) => {
    const button = Object.assign(document.createElement("button"), { textContent: name });
    if (key) button.append(Object.assign(document.createElement("kbd"), { textContent: key.length === 1 ? key.toUpperCase() : key }));
    button.addEventListener("click", (event) => {
      // Or the page would take it for a click outside the menu that it opens.
      event.stopPropagation();
      dialog.hidePopover();
      run();
    });
    return button;
  };
  const controls = [...all("#toasts [data-command], #main [data-command]"), ...all("#navigation [data-command]")].filter(isAvailable);
  const search = item("Search conversations for this", "", () => location.assign(`/search?${new URLSearchParams({ q: input.value })}`));
  search.dataset.fallback = "";
  input.parentElement?.replaceChildren(
    input,
    ...controls.map((control) => item(control.dataset.command || (control.textContent ?? ""), control.dataset.key, () => press(control))),
    ...KEYS_WITHOUT_CONTROLS.map(([name = "", key]) => item(name, key, () => {})),
    search,
  );
  input.value = "";
  filter(input);
  // Not as a modal, which would make the composer forget where its caret was.
  dialog.showPopover();
  input.focus();
}

document.addEventListener("click", (event) => around(event, "[data-palette]") && openPalette());
document.addEventListener("focusin", (event) => around(event, "#palette") || all("#palette:popover-open")[0]?.hidePopover());
