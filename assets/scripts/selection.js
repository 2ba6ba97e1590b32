// Ticking rows. The ticks last while one conversation after another is opened from the same list.
import { all, around } from "./dom.js";

const key = `selection${document.getElementById("rows")?.dataset.list}`;
/** @type {HTMLInputElement | undefined} */
let anchor;

/** @returns {HTMLInputElement[]} */
function boxes() {
  return all(".tick input").filter((box) => box instanceof HTMLInputElement);
}

/** @returns {HTMLElement | undefined} */
export function focusedRow() {
  return all(".row:focus-within")[0];
}

/**
 * Ticks the row that has the focus, or else the open one, or else the first.
 * @param {boolean} [checked] Without it, the tick is turned over.
 * @param {boolean} [asRange] Also every row from the one ticked before.
 */
export function tick(checked, asRange) {
  const row = focusedRow() ?? all(".row:has([aria-current])")[0] ?? all(".row")[0];
  const box = row?.querySelector("input");
  if (!box) return;
  box.checked = checked ?? !box.checked;
  row?.querySelector("a")?.focus();
  spread(box, asRange);
}

export function clearSelection() {
  for (const box of boxes()) box.checked = false;
  remember();
}

/**
 * @param {HTMLInputElement} box
 * @param {boolean} [asRange]
 */
function spread(box, asRange) {
  const list = boxes();
  const ends = [list.indexOf(box), list.indexOf(asRange && anchor?.isConnected ? anchor : box)];
  for (const other of list.slice(Math.min(...ends), Math.max(...ends) + 1)) other.checked = box.checked;
  anchor = box;
  remember();
}

function remember() {
  const ticked = boxes().filter((box) => box.checked);
  sessionStorage.setItem(key, ticked.map((box) => box.value).join());
  all("[data-selected]")[0]?.replaceChildren(`${ticked.length} selected`);
  const everything = all("[data-select-all]")[0];
  if (everything instanceof HTMLInputElement) everything.checked = ticked.length === boxes().length;
}

document.addEventListener("click", (event) => {
  const box = around(event, ".tick input, [data-select-all]");
  if (!(box instanceof HTMLInputElement)) return;
  if (box.name) return spread(box, event.shiftKey);
  for (const other of boxes()) other.checked = box.checked;
  remember();
});

// A sent selection is spent. The boxes are cleared only once the request has read them.
document.addEventListener("submit", (event) => around(event, "#bulk") && setTimeout(clearSelection));
document.addEventListener("htmx:after:swap", remember);
const remembered = sessionStorage.getItem(key)?.split(",") ?? [];
for (const box of boxes()) box.checked = remembered.includes(box.value);
remember();
