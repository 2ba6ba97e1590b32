// The messages.
import { element, make } from "./dom.js";

/**
 * @typedef {object} Line
 * @property {number} position
 * @property {string} at
 * @property {"visitor" | "team" | "automatic"} from
 * @property {string} [text] The visitor's own words.
 * @property {string} [html] The team's, which the desk has cleaned.
 * @property {string} [name]
 * @property {string} [nonce]
 * @property {{name: string, url?: string, is_image?: boolean}[]} files
 */

/** @type {Map<number, {line: Line, drawn: HTMLElement}>} */
const shown = new Map();

/**
 * @param {Line[]} lines
 * @param {boolean} isWhole What is already there stays, so that a screen reader does not read it again.
 */
export function addLines(lines, isWhole) {
  for (const [position, { line, drawn }] of isWhole ? shown : []) {
    const same = lines.find((other) => other.position === position && other.at === line.at);
    if (!same) [drawn.remove(), shown.delete(position)];
    // A file's link lasts a day.
    else if (same.files.length) drawn.replaceChildren(...drawLine(same, label(same)).childNodes);
  }
  for (const line of lines.filter(({ position }) => !shown.has(position))) {
    shown.set(line.position, { line, drawn: element("lines").appendChild(drawLine(line, label(line))) });
    document.getElementById(`sending-${line.nonce}`)?.remove();
  }
}

/** @returns {number} */
export function newestPosition() {
  return Math.max(0, ...shown.keys());
}

/**
 * @param {number} position
 * @returns {number}
 */
export function unreadAfter(position) {
  return [...shown.values()].filter(({ line }) => line.position > position && line.from !== "visitor").length;
}

/**
 * @param {Pick<Line, "from" | "text" | "html" | "files">} line
 * @param {string} caption
 * @returns {HTMLElement}
 */
export function drawLine({ from, text, html, files }, caption) {
  const bubble = make("div", { className: "bubble", dir: "auto", innerHTML: html ?? "" }, ...(text ? [make("p", {}, text)] : []));
  for (const { name, url, is_image } of files) {
    bubble.append(make("a", url ? { href: url } : {}, is_image ? make("img", { src: url, alt: name }) : name));
  }
  bubble.querySelectorAll("a").forEach((link) => (link.target = "_blank"));
  return make("div", { className: `line ${from}` }, make("small", {}, caption), bubble);
}

/**
 * @param {Line} line
 * @returns {string}
 */
function label({ from, name, at }) {
  const time = new Date(at);
  const day = time.toDateString() === new Date().toDateString() ? {} : /** @type {const} */ ({ month: "short", day: "numeric" });
  const who = { visitor: "You", automatic: "Automatic answer", team: name ?? "Our team" }[from];
  return `${who} · ${time.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" })}`;
}
