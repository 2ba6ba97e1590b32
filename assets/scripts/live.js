// Redraws the page when the server has news. A hidden tab waits until it is looked at.
import { all, redraw } from "./dom.js";

/** @typedef {{tag: string, title: string, body: string, url: string}} Alert */
/** @typedef {{cursor: number, presence: string, unread: number, alerts: Alert[]}} News */

const PAUSE_MILLISECONDS = 250;
const POINTER_REST_MILLISECONDS = 600;
const REDRAW_TIMES_EVERY_MILLISECONDS = 60_000;
const frame = document.getElementById("frame");
let [isStale, isFetching, pointedAt] = [false, false, -Infinity];
/** @type {News | undefined} */
let latest;

function isBehind() {
  if (!latest) return false;
  const [navigation, list] = ["navigation", "list"].map((id) => document.getElementById(id)?.dataset);
  const hasOtherVisits = (list?.presenceVersion ?? latest.presence) !== latest.presence;
  return hasOtherVisits || latest.cursor > Number(navigation?.cursor) || latest.unread !== Number(navigation?.unread);
}

async function catchUp() {
  const navigation = document.getElementById("navigation");
  if (isFetching || document.hidden || !(isStale || isBehind())) return;
  isFetching = true;
  // Rows must not move under a pointer that is on its way to one.
  if (performance.now() - pointedAt > POINTER_REST_MILLISECONDS) {
    const [page, awaited] = [frame?.dataset.live, latest];
    const options = page ? { target: "body", swap: "innerMorph" } : { target: "#navigation", swap: "outerMorph" };
    isStale = false;
    await redraw(page || `/navigation?${new URLSearchParams({ at: navigation?.dataset.at ?? "" })}`, options);
    if (latest === awaited) latest = undefined;
  }
  setTimeout(() => [(isFetching = false), catchUp()], PAUSE_MILLISECONDS);
}

/** @param {Alert} alert */
function notify({ title, url, ...options }) {
  if (!("Notification" in window) || Notification.permission !== "granted") return;
  // Every tab does this, and the tag makes them one.
  new Notification(title, options).onclick = () => [focus(), location.assign(url)];
}

if (frame) {
  const address = new URL("news.js", import.meta.url);
  const news = new BroadcastChannel("news");
  news.onmessage = ({ data }) => {
    // The browser has one session, so a tab of another workspace or person would now act as this one.
    if (data.opened) return data.opened === frame.dataset.member || location.replace("/inbox");
    latest = /** @type {News} */ (JSON.parse(data));
    latest.alerts.forEach(notify);
    catchUp();
  };
  if ("SharedWorker" in window) Reflect.set(window, "news", new SharedWorker(address, { name: frame.dataset.member }));
  else import(address.href);
  news.postMessage({ opened: frame.dataset.member });

  document.addEventListener("visibilitychange", catchUp);
  document.getElementById("rows")?.addEventListener("pointermove", () => (pointedAt = performance.now()));
  setInterval(() => [(isStale = true), catchUp()], REDRAW_TIMES_EVERY_MILLISECONDS);
}

for (const button of all("[data-allow-notifications]")) {
  button.hidden = !("Notification" in window) || Notification.permission !== "default";
  button.addEventListener("click", () => Notification.requestPermission().then(() => button.remove()));
}
