// The page in a widget's frame. The page around it says who the visitor is, and whether the chat is open.
import { listen, post, session } from "./chat/connection.js";
import { onSent } from "./chat/composer.js";
import { element, keepingPlace } from "./chat/dom.js";
import { addLines, newestPosition, unreadAfter } from "./chat/lines.js";
import { drawState } from "./chat/state.js";

/** @type {import("./chat/state.js").State | undefined} */
let state;
/** @type {Partial<import("./chat/state.js").Look>} */
let previewed = {};
/** @type {AbortController | undefined} */
let connection;
let [isOpen, readUntil, parentOrigin] = [false, 0, "*"];

/** @param {object} message */
function tellParent(message) {
  parent.postMessage(message, parentOrigin);
}

function draw() {
  if (!state) return;
  const look = { ...state.look, ...previewed };
  drawState({ ...state, look }, newestPosition() > 0);
  if (isOpen && !document.hidden && unreadAfter(readUntil)) {
    readUntil = newestPosition();
    post("acts", { act: "read", until: readUntil }).catch(() => (readUntil = state?.read_until ?? 0));
  }
  tellParent({ look, unread: unreadAfter(readUntil) });
}

// A browser allows six connections to a host, so only a chat that someone may be waiting on holds one.
function connectIfNeeded() {
  const isNeeded = session.pass && !document.hidden && (isOpen || !state || newestPosition() > 0);
  if (!isNeeded) connection = void connection?.abort();
  else if (!connection) {
    connection = new AbortController();
    listen(connection.signal, (view, isWhole) => {
      // Positions begin anew for a visitor who has been erased.
      [state, readUntil] = [view.state, Math.max(isWhole ? 0 : readUntil, view.state.read_until)];
      keepingPlace(() => [addLines(view.lines, isWhole), draw()]);
      connectIfNeeded();
    });
  }
}

addEventListener("message", ({ source, origin, data }) => {
  if (source !== parent || typeof data?.pass !== "string") return;
  const isOpening = data.isOpen && !isOpen;
  // Another tab may have begun a chat meanwhile.
  if (data.pass !== session.pass) connection = void connection?.abort();
  [session.pass, isOpen, parentOrigin] = [data.pass, data.isOpen, origin === "null" ? "*" : origin];
  if (origin === location.origin) previewed = data.look ?? {};
  // Nothing could be sent until now.
  element("composer").hidden = false;
  keepingPlace(draw, isOpening);
  connectIfNeeded();
  if (isOpening && !data.look) document.querySelector("textarea")?.focus();
});

onSent(() => tellParent({ hasWritten: session.pass }));
document.addEventListener("visibilitychange", connectIfNeeded);
element("close").addEventListener("click", () => tellParent({ isClosing: true }));
addEventListener("keydown", ({ key }) => key === "Escape" && tellParent({ isClosing: true }));
tellParent({ isReady: true });
