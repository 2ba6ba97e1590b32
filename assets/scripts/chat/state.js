// Everything around the messages: the look, the pre-chat form, and what the visitor is offered.
import { post, showFailure } from "./connection.js";
import { element, make, say } from "./dom.js";

/**
 * @typedef {object} Look
 * @property {string} widget_color
 * @property {string} welcome_title
 * @property {string | null} logo_url
 * @property {string} reply_time
 * @property {boolean} pre_chat_form_enabled
 * @property {{pre_chat_message: string, require_name: boolean, require_email: boolean, questions: string[]}} pre_chat_form_options
 */

/**
 * @typedef {object} State The optional parts belong to a conversation.
 * @property {Look} look
 * @property {string} team
 * @property {boolean} is_known
 * @property {number} read_until
 * @property {boolean} [is_resolved]
 * @property {boolean} [is_typing]
 * @property {boolean} [may_confirm]
 * @property {boolean} [offers_person]
 * @property {string | null} [email]
 * @property {boolean} [may_give_email]
 * @property {boolean} [may_rate]
 * @property {number | null} [rating]
 */

let isChangingAddress = false;

/**
 * @param {State} state
 * @param {boolean} hasLines
 */
export function drawState(state, hasLines) {
  drawLook(state.look, state.is_known);
  const asksToIntroduce = !element("introduction").hidden;
  say("welcome", hasLines || asksToIntroduce ? "" : `Write to ${state.team} here.`);
  say("typing", state.is_typing ? "Typing…" : "");
  const ended = state.rating ? "Thank you for your rating." : "This conversation is resolved.";
  say("ending", state.is_resolved ? ended : hasLines && state.is_resolved === undefined ? "This chat has ended. A new message begins another." : "");
  element("mailed-to").querySelector("bdi")?.replaceChildren(state.email ?? "");
  const offered = {
    confirm: state.may_confirm,
    person: state.offers_person,
    address: state.may_give_email && (!state.email || isChangingAddress),
    "mailed-to": state.may_give_email && state.email && !isChangingAddress,
    rating: state.may_rate && !state.rating,
  };
  for (const [id, isOffered] of Object.entries(offered)) {
    // The focus must not vanish with what held it.
    if (!isOffered && element(id).contains(document.activeElement)) document.querySelector("textarea")?.focus();
    element(id).hidden = !isOffered;
  }
}

/**
 * @param {Look} look
 * @param {boolean} isKnown
 */
function drawLook(look, isKnown) {
  document.documentElement.style.setProperty("--accent", look.widget_color);
  say("title", look.welcome_title);
  say("reply-time", `We usually reply ${look.reply_time.replaceAll("_", " ")}`);
  element("logo").hidden = !look.logo_url;
  if (look.logo_url && element("logo").getAttribute("src") !== look.logo_url) element("logo").setAttribute("src", look.logo_url);

  const { pre_chat_message, require_name, require_email, questions } = look.pre_chat_form_options;
  const introduction = /** @type {HTMLFieldSetElement} */ (element("introduction"));
  introduction.hidden = introduction.disabled = isKnown || !look.pre_chat_form_enabled;
  say("introduction-text", pre_chat_message);
  introduction.querySelectorAll("input").forEach((field) => (field.required = { name: require_name, email: require_email }[field.name] ?? false));
  if (element("questions").textContent === questions.join("")) return;
  element("questions").replaceChildren(...questions.map((question) => make("label", {}, question, make("input", { name: "answer", maxLength: 200 }))));
  element("questions").querySelectorAll("input").forEach((field) => field.setAttribute("form", "composer"));
}

/**
 * @param {string} id
 * @param {string} type
 * @param {(fields: FormData) => object} act
 */
function acts(id, type, act) {
  element(id).addEventListener(type, (event) => {
    event.preventDefault();
    const fields = new FormData(event.target instanceof HTMLFormElement ? event.target : undefined);
    post("acts", act(fields)).then(() => say("problem", ""), showFailure);
  });
}

acts("confirm", "click", () => ({ act: "confirm" }));
acts("person", "click", () => ({ act: "ask_for_person" }));
acts("rating", "submit", (fields) => ({ act: "rate", score: Number(fields.get("score")), comment: fields.get("comment") }));
acts("address", "submit", (fields) => ((isChangingAddress = false), { act: "give_email", email: fields.get("email") }));
element("change-address").addEventListener("click", () => {
  [isChangingAddress, element("address").hidden, element("mailed-to").hidden] = [true, false, true];
  element("email").focus();
});
