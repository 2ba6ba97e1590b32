// Shows a widget's settings in the real widget while they are being typed.
const form = document.getElementById("look");
const frame = document.getElementById("preview");

if (form instanceof HTMLFormElement && frame instanceof HTMLIFrameElement) {
  const pass = [...crypto.getRandomValues(new Uint8Array(24))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const tell = () => {
    const fields = Object.fromEntries(new FormData(form));
    const option = (/** @type {string} */ name) => fields[`pre_chat_form_options.${name}`];
    const look = {
      ...fields,
      pre_chat_form_enabled: fields.pre_chat_form_enabled === "true",
      pre_chat_form_options: {
        pre_chat_message: option("pre_chat_message"),
        require_name: option("require_name") === "true",
        require_email: option("require_email") === "true",
        questions: String(fields["lines_of_pre_chat_form_options.questions"]).split(/\r?\n/).filter((line) => line.trim()),
      },
    };
    frame.contentWindow?.postMessage({ pass, isOpen: true, look }, location.origin);
  };
  form.addEventListener("input", tell);
  // Either page may be the first to load.
  addEventListener("message", ({ source, data }) => source === frame.contentWindow && data.isReady && tell());
  tell();
}
