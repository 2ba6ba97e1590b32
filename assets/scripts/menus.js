// A menu is a <details>. It takes the focus when it opens, and closes on Escape, a choice or a click elsewhere.

/** @returns {HTMLDetailsElement[]} */
function openMenus() {
  return [...document.querySelectorAll("details")].filter((menu) => menu.matches(".menu[open]"));
}

/**
 * @param {Element} menu
 * @returns {HTMLElement[]}
 */
function itemsOf(menu) {
  return [...menu.querySelectorAll(".menu-items > :is(a, button, input)")].filter((item) => item instanceof HTMLElement);
}

/** @param {HTMLDetailsElement} menu */
function leave(menu) {
  menu.open = false;
  menu.querySelector("summary")?.focus();
}

// The toggle event comes too late for a quick typist, whose next letters would be taken for shortcuts.
document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  const clicked = event.target.closest("details.menu");
  for (const menu of openMenus()) if (menu !== clicked) menu.open = false;
  if (clicked instanceof HTMLDetailsElement && !clicked.open) {
    event.preventDefault();
    clicked.open = true;
    clicked.querySelector("form")?.reset();
    itemsOf(clicked)[0]?.focus();
  }
});

document.addEventListener("keydown", (event) => {
  const [menu] = openMenus();
  if (!menu) return;
  if (event.key === "Escape") leave(menu);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const items = itemsOf(menu);
  if (step && items.length > 1) {
    event.preventDefault();
    items.at((items.findIndex((item) => item === document.activeElement) + step) % items.length)?.focus();
  }
});

document.addEventListener("htmx:before:request", () => openMenus().forEach(leave));
