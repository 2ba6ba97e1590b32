// A key presses the control that names it in `data-key`. J and K walk the list, and X ticks a row.
import { all, around } from "./dom.js";
import { isAvailable, openPalette, press } from "./palette.js";
import { clearSelection, focusedRow, tick } from "./selection.js";

// Kept for when the open conversation leaves the list: the next is then the one that took its place.
let lastPlace = 0;

/** @returns {number} */
function currentPlace() {
  const place = all(".row").findIndex((row) => row.querySelector("[aria-current]"));
  if (place >= 0) lastPlace = place;
  return place;
}

/**
 * @param {number} step
 * @param {boolean} opens Otherwise it only moves the focus.
 */
function walk(step, opens) {
  const rows = all(".row");
  const focused = focusedRow();
  const place = focused ? rows.indexOf(focused) : currentPlace();
  const row = rows[place < 0 ? lastPlace - Number(step < 0) : place + step];
  const link = row?.querySelector("a") ?? all(step > 0 ? ".rows [rel=next]" : ".rows [rel=prev]")[0];
  if (opens) link?.click();
  else link?.focus();
}

/**
 * @param {KeyboardEvent} event
 * @returns {(() => void) | undefined}
 */
function actionFor(event) {
  const opens = !document.querySelector(".results, .tick :checked");
  const inList = Boolean(focusedRow()) || !document.getElementById("thread");
  const control = all("[data-key]").find((it) => it.dataset.key === event.key && isAvailable(it));
  /** @param {number} step */
  const extend = (step) => () => [tick(true), walk(step, false), tick(true)];
  /** @type {Record<string, (() => void) | false>} */
  const actions = {
    j: () => walk(1, opens),
    k: () => walk(-1, opens),
    J: extend(1),
    K: extend(-1),
    ArrowDown: inList && Boolean(document.querySelector(".row")) && (() => walk(1, false)),
    ArrowUp: inList && Boolean(document.querySelector(".row")) && (() => walk(-1, false)),
    x: () => tick(),
    X: () => tick(true, true),
    Escape: clearSelection,
  };
  return actions[event.key] || (control && (() => press(control)));
}

document.addEventListener("keydown", (event) => {
  if (event.key === "k" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    return openPalette();
  }
  const isBusy = around(event, "textarea, select, input:not([type=radio], [type=checkbox]), .menu[open], dialog, audio, video");
  if (isBusy && event.key === "Escape" && !around(event, "dialog")) isBusy.blur();
  const action = !isBusy && !event.defaultPrevented && !event.ctrlKey && !event.metaKey && !event.altKey && actionFor(event);
  if (!action) return;
  if (event.key !== "Escape") event.preventDefault();
  action();
});

currentPlace();
document.addEventListener("htmx:before:swap", currentPlace);
