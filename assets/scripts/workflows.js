// In the workflow editor, gives a row the field that its step or condition takes.

import { all, around } from "./dom.js";

document.addEventListener("change", (event) => {
  const [select, row] = [around(event, ".clause > select[data-kind]"), around(event, ".clause")];
  if (!(select instanceof HTMLSelectElement) || !row) return;
  const takes = select.selectedOptions[0]?.dataset.takes;
  const [old] = all("[name$=_value]", row);
  const fresh = document.querySelector(`template[data-takes="${takes}"]`);
  const control = fresh instanceof HTMLTemplateElement && fresh.content.firstElementChild?.cloneNode(true);
  if (!old || old.dataset.takes === takes || !(control instanceof HTMLElement)) return;
  for (const name of ["name", "aria-label"]) control.setAttribute(name, old.getAttribute(name) ?? "");
  old.replaceWith(control);
});
