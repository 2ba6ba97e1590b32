// Talking to the desk.
import { say } from "./dom.js";

/** @typedef {{state: import("./state.js").State, lines: import("./lines.js").Line[]}} View */

/** The desk sends a sign of life every 15 seconds. */
const SILENCE_MILLISECONDS = 40_000;
const OFFLINE = "The connection is lost. Trying again…";

export const session = { pass: "" };

/** The desk has said no, so trying again would not help. */
export class Refusal extends Error {}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
async function request(path, options) {
  const headers = { authorization: `Bearer ${session.pass}` };
  const response = await fetch(`${location.pathname}/${path}`, { ...options, headers, credentials: "omit" });
  if (response.ok) return response;
  if (response.status >= 500) throw new Error(OFFLINE);
  // A proxy may refuse in words of its own.
  const { error } = await response.json().catch(() => ({ error: { message: "That could not be sent.", next_step: "It may be too large." } }));
  if (error.details?.cause) console.warn(`helpdesk: ${error.details.cause}`);
  throw new Refusal(`${error.message} ${error.next_step}`);
}

/**
 * @param {string} path
 * @param {FormData | object} body
 * @returns {Promise<Response>}
 */
export function post(path, body) {
  return request(path, { method: "POST", body: body instanceof FormData ? body : JSON.stringify(body) });
}

/** @param {unknown} error */
export function showFailure(error) {
  say("problem", error instanceof Refusal ? error.message : OFFLINE);
}

/**
 * Longer after each failure, and uneven, so that a restarted desk is not met by everyone at once.
 * @param {number} failures
 * @returns {Promise<unknown>}
 */
export function pause(failures) {
  return new Promise((resolve) => {
    setTimeout(resolve, Math.min(500 * 2 ** failures, 20_000) * (0.5 + Math.random()));
    addEventListener("online", resolve, { once: true });
  });
}

/**
 * Keeps connecting until it is stopped. Each connection's first view is the whole chat.
 * @param {AbortSignal} stop
 * @param {(view: View, isWhole: boolean) => void} receive
 */
export async function listen(stop, receive) {
  for (let failures = 0; !stop.aborted; await pause(failures++)) {
    const silence = new AbortController();
    try {
      const { body } = await request("stream", { signal: AbortSignal.any([stop, silence.signal]) });
      const reader = /** @type {ReadableStream} */ (body).pipeThrough(new TextDecoderStream()).getReader();
      if (failures) say("problem", "");
      for (let [rest, isWhole] = ["", true]; ; failures = 0) {
        const timer = setTimeout(() => silence.abort(), SILENCE_MILLISECONDS);
        const { done, value } = await reader.read().finally(() => clearTimeout(timer));
        if (done) break;
        const lines = (rest + value).split("\n");
        rest = lines.pop() ?? "";
        for (const line of lines.filter((line) => line.startsWith("data:"))) {
          receive(JSON.parse(line.slice("data:".length)), isWhole);
          isWhole = false;
        }
      }
    } catch (error) {
      if (!stop.aborted) showFailure(error);
    }
  }
}
