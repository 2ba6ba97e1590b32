// A menu is a <details>. It takes the focus when it opens, is narrowed by typing, and closes on Escape, a choice or a
// click elsewhere.
import { all, around } from "./dom.js";

const ITEMS = ":scope > :is(a, button, input)";

/** @returns {HTMLDetailsElement[]} */
function openMenus() {
  return all(".menu[open]").filter((menu) => menu instanceof HTMLDetailsElement);
}

/**
 * An open menu is left alone when the page is redrawn.
 * @param {HTMLDetailsElement} menu
 * @param {boolean} isOpen
 */
function setOpen(menu, isOpen) {
  menu.open = isOpen;
  menu.toggleAttribute("hx-morph-skip", isOpen);
}

/**
 * Hides the items that do not have what was typed, and marks the one that Enter takes.
 * @param {HTMLInputElement} input
 */
export function filter(input) {
  const typed = input.value.trim().toLowerCase();
  const items = all(":scope > button:not(:empty)", input.parentElement ?? input);
  /** @param {HTMLElement} item */
  const name = (item) => (item.firstChild?.textContent ?? "").trim().toLowerCase();
  for (const item of items) item.hidden = "fallback" in item.dataset ? !typed : !name(item).includes(typed);
  const shown = items.filter((item) => !item.hidden);
  // Merging or leaving the page must not follow from Enter alone.
  const offered = shown.filter((item) => !("wholePage" in item.dataset) && (typed || item.getAttribute("name") !== "number"));
  const exact = offered.find((item) => name(item) === typed || name(item).startsWith(`#${typed.replace("#", "")} `));
  const isNumber = input.name === "typed_number" && /^#?\d+$/.test(typed);
  const best = exact ?? (isNumber ? offered.at(-1) : (offered.find((item) => name(item).startsWith(typed)) ?? offered[0]));
  for (const item of items) item.classList.toggle("chosen", item === best);
}

// The toggle event comes too late for a quick typist, whose next letters would be taken for shortcuts.
document.addEventListener("click", (event) => {
  const clicked = around(event, "details.menu");
  for (const menu of openMenus()) if (menu !== clicked) setOpen(menu, false);
  if (!(clicked instanceof HTMLDetailsElement) || !around(event, ".menu > summary")) return;
  event.preventDefault();
  setOpen(clicked, !clicked.open);
  const first = all(".menu-items :is(a, button, input, select, textarea)", clicked).find((item) => item.checkVisibility());
  if (first instanceof HTMLInputElement && "filter" in first.dataset) filter(Object.assign(first, { value: "" }));
  first?.focus();
});

document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLInputElement && "filter" in target.dataset) filter(target);
});

document.addEventListener("keydown", (event) => {
  const [menu] = openMenus();
  if (menu && event.key === "Escape") {
    event.preventDefault();
    setOpen(menu, false);
    menu.querySelector("summary")?.focus();
  }
  const list = around(event, ".menu-items:not(.popup)");
  if (!list) return;
  const items = all(ITEMS, list).filter((item) => item.checkVisibility());
  const chosen = items.find((item) => item.matches(".chosen"));
  const [isFilter, isTime] = [around(event, "[data-filter]"), around(event, "[type^=date]")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Enter" && (isFilter || isTime)) {
    event.preventDefault();
    (isTime ? items.slice(items.indexOf(isTime)).find((item) => item.matches("button")) : chosen)?.click();
  } else if (step && !isTime) {
    event.preventDefault();
    const from = (isFilter && chosen) || items.find((item) => item === document.activeElement);
    chosen?.classList.remove("chosen");
    items.at(((from ? items.indexOf(from) : -1) + step) % items.length)?.focus();
  }
});

// A form that htmx posts has no buttons that lead to another page, unless they say so.
document.addEventListener("submit", (event) => {
  if (event.submitter?.matches("[data-whole-page]")) event.stopPropagation();
  for (const menu of openMenus()) {
    if (menu.matches(":focus-within")) menu.querySelector("summary")?.focus();
    setOpen(menu, false);
  }
}, true);
