// What a page does when it opens, and after htmx has redrawn it.
import { all, around, showProblem } from "./dom.js";

const NEAR_THE_END_PIXELS = 60;
const entries = document.getElementById("entries");
let wasAtTheEnd = true;

function timeTheUndo() {
  for (const toast of all(".toast")) setTimeout(() => toast.remove(), Number(toast.dataset.milliseconds));
}

/**
 * @param {Event} event
 * @returns {{request: {method: string}, response?: {status: number}}}
 */
function exchangeOf(event) {
  return /** @type {CustomEvent} */ (event).detail.ctx;
}

entries?.scrollTo(0, entries.scrollHeight);
all(".first-unread")[0]?.scrollIntoView({ block: "nearest" });
all(".row [aria-current], .settings-menu [aria-current]")[0]?.scrollIntoView({ block: "nearest", inline: "center" });
all("[data-timezone]")[0]?.setAttribute("value", Intl.DateTimeFormat().resolvedOptions().timeZone);
timeTheUndo();

document.addEventListener("htmx:before:swap", (event) => {
  const { request, response } = exchangeOf(event);
  wasAtTheEnd = !entries || entries.scrollHeight - entries.scrollTop - entries.clientHeight < NEAR_THE_END_PIXELS;
  if (Number(response?.status) < 400) return request.method === "POST" && showProblem("");
  // An update that fails must not take the page, and what is being written in it, away.
  if (request.method === "GET") event.preventDefault();
});

document.addEventListener("htmx:after:swap", () => {
  if (wasAtTheEnd) entries?.scrollTo(0, entries.scrollHeight);
  timeTheUndo();
});

document.addEventListener("htmx:error", (event) => {
  if (exchangeOf(event)?.request.method === "POST") showProblem("The desk cannot be reached, so that change was not saved.");
});

document.addEventListener("click", (event) => around(event, "#problem") && showProblem(""));
document.addEventListener("keydown", (event) => event.key === "Escape" && showProblem(""));
document.addEventListener("submit", (event) => {
  for (const field of all("[data-here]", around(event, "form"))) field.setAttribute("value", document.getElementById("frame")?.dataset.live || location.pathname + location.search);
}, true);
