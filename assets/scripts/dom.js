// Typed ways to find things in the page.

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {HTMLElement[]}
 */
export function all(selector, within = document) {
  return [...within.querySelectorAll(selector)].filter((element) => element instanceof HTMLElement);
}

/**
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | undefined} The element around the event's target that matches.
 */
export function around(event, selector) {
  const found = event.target instanceof Element ? event.target.closest(selector) : null;
  return found instanceof HTMLElement ? found : undefined;
}

/** @param {string} text Empty takes the last one away. */
export function showProblem(text) {
  document.getElementById("problem")?.replaceChildren(text);
}

/**
 * @param {string} address
 * @param {{target: string, swap: string, select?: string}} options
 * @returns {Promise<void>}
 */
export function redraw(address, options) {
  return Reflect.get(window, "htmx").ajax("GET", address, options);
}

export const composer = /** @type {HTMLFormElement | null} */ (document.getElementById("composer"));

/** @returns {HTMLTextAreaElement | null | undefined} The composer's field for the kind of message that is chosen. */
export function textarea() {
  return composer?.querySelector(composer.querySelector("[value=note]:checked") ? "textarea[name=note]" : "textarea");
}
