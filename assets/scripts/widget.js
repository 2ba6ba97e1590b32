// Puts the chat's button on a website. The chat itself is a frame, which is loaded only when it is needed.
(() => {
  const script = document.currentScript;
  if (!(script instanceof HTMLScriptElement) || "helpdesk" in window) return;
  const address = new URL(`/chat/${script.dataset.widget}`, script.src);
  const STYLE = `
    :host { all: initial !important; }
    button, iframe { position: fixed; z-index: 2147483000; right: 20px; border: 0; box-shadow: 0 6px 28px #0004; }
    .left > * { right: auto; left: 20px; }
    button { bottom: 20px; width: 56px; height: 56px; padding: 14px; border-radius: 50%; background: var(--accent); color: lch(from var(--accent) calc((49.5 - l) * infinity) 0 0); cursor: pointer; }
    button:focus-visible { outline: 2px solid CanvasText; outline-offset: 2px; }
    svg { display: block; fill: none; stroke: currentcolor; stroke-width: 2; stroke-linejoin: round; stroke-linecap: round; }
    b { position: absolute; top: -4px; right: -4px; min-width: 12px; padding: 0 5px; border-radius: 11px; background: #b3261e; color: #fff; font: 600 12px/22px system-ui, sans-serif; }
    b:empty, [hidden] { display: none; }
    iframe { bottom: 88px; width: 380px; height: min(640px, 100dvh - 108px); border-radius: 14px; background: Canvas; }
    @media (width < 480px) or (height < 480px) { div.open > iframe { inset: 0; width: 100%; height: 100%; border-radius: 0; } .open > button { display: none; } }
    @media print { div { display: none; } }`;

  // Nothing here is parsed as HTML or set as an inline style, which a site's Content-Security-Policy may forbid.
  const host = document.createElement("helpdesk-chat");
  const [root, sheet] = [host.attachShadow({ mode: "open" }), new CSSStyleSheet()];
  const box = root.appendChild(document.createElement("div"));
  const button = box.appendChild(document.createElement("button"));
  const icon = button.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "svg"));
  const path = icon.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "path"));
  const badge = button.appendChild(document.createElement("b"));
  icon.setAttribute("viewBox", "0 0 24 24");
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];

  /** @type {HTMLIFrameElement | undefined} */
  let frame;
  let [identity, isOpen, unread] = [script.dataset.identity, false, 0];
  const fresh = [...crypto.getRandomValues(new Uint8Array(24))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

  /**
   * The visitor's token is kept by the site itself, so no third-party cookie is needed. A browser may refuse even that.
   * @param {string} [token]
   * @returns {string | undefined}
   */
  function kept(token) {
    try {
      if (token && !localStorage.getItem(address.href)) localStorage.setItem(address.href, token);
      return localStorage.getItem(address.href) ?? undefined;
    } catch {
      return undefined;
    }
  }

  function draw() {
    box.classList.toggle("open", isOpen);
    path.setAttribute("d", isOpen ? "m5 9 7 7 7-7" : "M5 4h14a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2h-7l-5 4v-4H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z");
    badge.textContent = unread && !isOpen ? String(unread) : "";
    button.ariaLabel = badge.textContent ? `Chat, ${unread} unread` : "Chat";
    button.ariaExpanded = String(isOpen);
    if (!frame && (isOpen || identity || kept())) {
      frame = box.appendChild(Object.assign(document.createElement("iframe"), { src: address.href, title: "Chat" }));
    }
    if (frame) frame.hidden = !isOpen;
  }

  function tell() {
    frame?.contentWindow?.postMessage({ pass: identity || kept() || fresh, isOpen }, address.origin);
  }

  /** @param {boolean} open */
  function show(open) {
    isOpen = open;
    draw();
    tell();
    (isOpen ? frame : button)?.focus();
  }

  /** @param {{widget_color: string, position: string}} look */
  function dress(look) {
    box.style.setProperty("--accent", look.widget_color);
    box.classList.toggle("left", look.position === "left");
  }

  /**
   * @param {string} [jwt]
   * @returns {string | undefined}
   */
  function userOf(jwt) {
    try {
      const { sub, email } = JSON.parse(atob(jwt?.split(".")[1]?.replaceAll("-", "+").replaceAll("_", "/") ?? ""));
      return String(sub ?? email);
    } catch {
      return undefined;
    }
  }

  // Another tab has begun a chat.
  addEventListener("storage", ({ key }) => key === address.href && [draw(), tell()]);
  button.onclick = () => show(!isOpen);
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame?.contentWindow || origin !== address.origin) return;
    if (data.isReady) tell();
    if (data.hasWritten && !identity) kept(data.hasWritten);
    if (data.look) [(unread = data.unread), dress(data.look), draw()];
    if (data.isClosing) show(false);
  });

  Reflect.set(window, "helpdesk", {
    open: () => show(true),
    close: () => show(false),
    /** @param {string} [jwt] None when the user signs out. */
    identify(jwt) {
      if (userOf(jwt) !== userOf(identity)) [frame, unread] = [void frame?.remove(), 0];
      identity = jwt;
      draw();
      tell();
    },
  });

  fetch(`${address}/look`, { credentials: "omit" }).then(async (response) => {
    const answer = await response.json();
    if (!response.ok) return console.warn(`helpdesk: ${answer.error.message} ${answer.error.next_step}`);
    dress(answer);
    draw();
    (document.body ?? document.documentElement).append(host);
  });
})();
