// Redraws the page when the server has news. A hidden tab waits until it is looked at.
import { all, composer, textarea } from "./dom.js";

/** @typedef {{tag: string, title: string, body: string, url: string}} Alert */
/** @typedef {{cursor: number, is_personal?: boolean, alerts: Alert[]}} News */
/** @typedef {{ajax: (method: string, address: string, options: object) => Promise<void>}} Htmx */

const PAUSE_MILLISECONDS = 250;
const POINTER_REST_MILLISECONDS = 600;
const REDRAW_TIMES_EVERY_MILLISECONDS = 60_000;
const frame = document.getElementById("frame");
let [cursor, isStale, isFetching, pointedAt] = [0, false, false, -Infinity];

async function catchUp() {
  const navigation = document.getElementById("navigation");
  if (isFetching || document.hidden || !(isStale || cursor > Number(navigation?.dataset.cursor))) return;
  isFetching = true;
  // Rows must not move under a pointer that is on its way to one.
  if (performance.now() - pointedAt > POINTER_REST_MILLISECONDS) {
    const [page, awaited] = [frame?.dataset.live, cursor];
    const options = page ? { target: "body", swap: "innerMorph" } : { target: "#navigation", swap: "outerMorph" };
    isStale = false;
    await /** @type {Htmx} */ (Reflect.get(window, "htmx")).ajax("GET", page || `/navigation?${new URLSearchParams({ at: navigation?.dataset.at ?? "" })}`, options);
    if (cursor === awaited) cursor = 0;
  }
  setTimeout(() => [(isFetching = false), catchUp()], PAUSE_MILLISECONDS);
}

/** @param {Alert} alert */
function notify({ title, url, ...options }) {
  if (!("Notification" in window) || Notification.permission !== "granted") return;
  // Every tab does this, and the tag makes them one.
  new Notification(title, options).onclick = () => [focus(), location.assign(url)];
}

/**
 * The composer is never redrawn. Until something is written in it, it takes over who gets a reply and what has been seen.
 * @param {Document} fresh
 */
function updateComposer(fresh) {
  const next = composer?.querySelector("[name=next]");
  next?.setAttribute("value", fresh.querySelector("#composer [name=next]")?.getAttribute("value") ?? "");
  if (!composer || textarea?.value) return;
  for (const part of ["[name=last_seen_message_id]", "[name=usual_cc]", ".addressee", ".addressing.for-reply"]) {
    const [old, replacement] = [composer.querySelector(part), fresh.querySelector(`#composer ${part}`)];
    const isInUse = !part.includes("last_seen") && composer.matches(":has(.addressing :focus), [data-addressed]");
    if (replacement && !isInUse && old?.outerHTML !== replacement.outerHTML) old?.replaceWith(replacement);
  }
}

if (frame) {
  const address = new URL("news.js", import.meta.url);
  const news = new BroadcastChannel("news");
  news.onmessage = ({ data }) => {
    if (data === "hello") return;
    const { cursor: latest, is_personal, alerts } = /** @type {News} */ (JSON.parse(data));
    [cursor, isStale] = [Math.max(cursor, latest), isStale || Boolean(is_personal)];
    alerts.forEach(notify);
    catchUp();
  };
  if ("SharedWorker" in window) Reflect.set(window, "news", new SharedWorker(address, { name: frame.dataset.member }));
  else import(address.href);
  news.postMessage("hello");

  composer?.addEventListener("input", ({ target }) => target instanceof Element && target.closest(".addressing") && composer?.setAttribute("data-addressed", ""));
  document.addEventListener("htmx:before:swap", (event) => {
    const { text } = /** @type {CustomEvent} */ (event).detail.ctx;
    if (composer && text.includes('id="composer"')) updateComposer(new DOMParser().parseFromString(text, "text/html"));
  });
  document.addEventListener("visibilitychange", catchUp);
  document.getElementById("rows")?.addEventListener("pointermove", () => (pointedAt = performance.now()));
  setInterval(() => [(isStale = true), catchUp()], REDRAW_TIMES_EVERY_MILLISECONDS);
}

for (const button of all("[data-allow-notifications]")) {
  button.hidden = !("Notification" in window) || Notification.permission !== "default";
  button.addEventListener("click", () => Notification.requestPermission().then(() => button.remove()));
}
