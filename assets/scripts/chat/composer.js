// Writing and sending. A message is sent again until the desk has it, under a nonce that keeps it from doubling.
import { Refusal, pause, post, showFailure } from "./connection.js";
import { element, keepingPlace, make, say } from "./dom.js";
import { drawLine } from "./lines.js";

const RENEW_TYPING_MILLISECONDS = 20_000;
const STOPPED_TYPING_MILLISECONDS = 6_000;
const form = /** @type {HTMLFormElement} */ (element("composer"));
const text = /** @type {HTMLTextAreaElement} */ (form.querySelector("textarea"));
const picker = /** @type {HTMLInputElement} */ (element("files"));

/** @type {File[]} */
let files = [];
/** Messages go one after another, so that they keep their order. */
let queue = Promise.resolve();
let [typingToldAt, typingTimer] = [-Infinity, 0];
let isRetrying = false;
let announce = () => {};

/** @param {() => void} listener */
export function onSent(listener) {
  announce = listener;
}

/** @param {File[]} chosen */
function choose(chosen) {
  const [most, mostBytes] = [Number(form.dataset.mostFiles), Number(form.dataset.mostBytes)];
  const fits = chosen.length <= most && chosen.reduce((bytes, file) => bytes + file.size, 0) <= mostBytes;
  say("problem", fits ? "" : `A message can have ${most} files, of ${mostBytes >> 20} MB together.`);
  [files, picker.value] = [fits ? chosen : files, ""];
  const remove = (/** @type {File} */ file) => () => [choose(files.filter((other) => other !== file)), text.focus()];
  element("chosen").replaceChildren(...files.map((file) => make("button", { ariaLabel: `Remove ${file.name}`, onclick: remove(file) }, `${file.name} ×`)));
}

function send() {
  if (!text.value.trim() && !files.length) return;
  const [message, written, attached] = [new FormData(form), text.value, files];
  const nonce = crypto.getRandomValues(new Uint32Array(3)).join("-");
  message.set("nonce", nonce);
  attached.forEach((file) => message.append("files", file));
  const waiting = Object.assign(drawLine({ from: "visitor", text: written, files: attached }, "Sending…"), { id: `sending-${nonce}` });
  keepingPlace(() => element("outbox").append(waiting), true);
  [text.value, typingToldAt] = ["", -Infinity];
  choose([]);
  announce();
  queue = queue.then(async () => {
    for (let failures = 0; ; await pause(failures++)) {
      try {
        await post("messages", message);
        isRetrying = false;
        return say("problem", "");
      } catch (error) {
        isRetrying = !(error instanceof Refusal);
        if (!isRetrying) {
          waiting.remove();
          text.value = `${written}\n${text.value}`.trim();
          choose([...attached, ...files]);
        }
        showFailure(error);
        if (!isRetrying) return;
      }
    }
  });
}

/** @param {boolean} is_typing */
function tellTyping(is_typing) {
  typingToldAt = is_typing ? performance.now() : -Infinity;
  post("typing", { is_typing }).catch(() => {});
}

text.addEventListener("input", () => {
  if (performance.now() - typingToldAt > RENEW_TYPING_MILLISECONDS) tellTyping(true);
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => typingToldAt >= 0 && tellTyping(false), STOPPED_TYPING_MILLISECONDS);
});
text.addEventListener("keydown", (event) => {
  // Enter also ends the choice of a character, as in Japanese.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  form.requestSubmit();
});
text.addEventListener("paste", (event) => {
  const data = event.clipboardData;
  if (data?.files.length && !data.types.includes("text/plain")) choose([...files, ...data.files]);
});
addEventListener("beforeunload", (event) => isRetrying && event.preventDefault());
picker.addEventListener("change", () => choose([...files, ...(picker.files ?? [])]));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  choose([...files, ...event.dataTransfer.files]);
});
form.addEventListener("submit", (event) => [event.preventDefault(), send(), text.focus()]);
