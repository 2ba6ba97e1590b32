// Tells colleagues that this conversation is open here, and whether a reply is being written.
import { composer, textarea } from "./dom.js";

const RENEW_EVERY_MILLISECONDS = 20_000;
const address = document.getElementById("thread")?.dataset.presence;
let told = "";

/** @returns {string} */
function doing() {
  if (document.hidden) return "";
  return textarea()?.value.trim() && composer?.querySelector("[value=reply]:checked") ? "replying" : "viewing";
}

/** @param {string} now */
function tell(now) {
  if (address && (now || told)) navigator.sendBeacon(address, new URLSearchParams({ doing: now }));
  told = now;
}

tell(doing());
setInterval(() => tell(doing()), RENEW_EVERY_MILLISECONDS);
for (const type of ["input", "visibilitychange"]) document.addEventListener(type, () => doing() !== told && tell(doing()));
addEventListener("pagehide", () => tell(""));
