// A key clicks the control that names it in `data-key`, and J and K walk the list.

/**
 * @param {number} step
 * @returns {Element | undefined}
 */
function neighbouringRow(step) {
  const rows = [...document.querySelectorAll(".row")];
  return rows[rows.findIndex((row) => row.hasAttribute("aria-current")) + step];
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("textarea, select, input:not([type=radio])");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z/]$/.test(event.key)) return;
  const step = { j: 1, k: -1 }[event.key];
  const control = step ? neighbouringRow(step) : document.querySelector(`[data-key="${event.key}"]`);
  if (!(control instanceof HTMLElement)) return;
  event.preventDefault();
  control.click();
  (control instanceof HTMLInputElement ? control : control.closest(".composer")?.querySelector("textarea"))?.focus();
});
