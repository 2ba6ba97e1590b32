// What a page does when it opens, and after htmx has redrawn it.

function showNewest() {
  const entries = document.getElementById("entries");
  entries?.scrollTo(0, entries.scrollHeight);
}

showNewest();
document.querySelector(".row[aria-current]")?.scrollIntoView({ block: "center" });
document.addEventListener("htmx:after:swap", showNewest);
document.addEventListener("htmx:error", () => document.getElementById("offline")?.removeAttribute("hidden"));
document.querySelector("[data-timezone]")?.setAttribute("value", Intl.DateTimeFormat().resolvedOptions().timeZone);
