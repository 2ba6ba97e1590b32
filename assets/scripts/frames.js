// Makes a formatted mail's frame as tall as the mail. Nothing runs inside it, so it is measured from here.

document.addEventListener("load", ({ target }) => {
  if (target instanceof HTMLIFrameElement && target.contentDocument?.body) {
    target.style.height = `${target.contentDocument.body.scrollHeight + 2}px`;
  }
}, true);
