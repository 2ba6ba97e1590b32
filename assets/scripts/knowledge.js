// Puts a suggested article into the reply, and follows sources while they are being read.
import { all, around, redraw, textarea } from "./dom.js";

const LOOK_EVERY_MILLISECONDS = 1500;

document.addEventListener("click", (event) => {
  const [text, field] = [around(event, "[data-insert]")?.dataset.insert, textarea()];
  if (!text || !field) return;
  field.focus();
  document.execCommand("insertText", false, text);
});

setInterval(() => {
  const address = all("[data-busy]")[0]?.dataset.busy;
  if (address && !document.hidden) redraw(address, { target: "#sources", select: "#sources", swap: "outerMorph" });
}, LOOK_EVERY_MILLISECONDS);
