// Copy buttons. The clipboard exists only on HTTPS and localhost; elsewhere the text is left selected.

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const text = button.closest(".snippet")?.querySelector("pre");
    if (!text) return;
    getSelection()?.selectAllChildren(text);
    if (!isSecureContext) return;
    await navigator.clipboard.writeText(text.textContent ?? "");
    button.querySelector("span")?.replaceChildren("Copied");
  });
}
