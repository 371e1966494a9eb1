"use strict";
// Keeps the page current without moving it, and says so when it cannot.
const pause = 5000, patience = 20000;

async function refresh() {
  let answered = false;
  try {
    const response = await fetch(location.href, {signal: AbortSignal.timeout(patience)});
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    const main = fresh.querySelector("main"), old = document.querySelector("main");
    answered = main !== null;
    // What is being typed or copied stays put, unless the monitor has stalled or recovered.
    const busy = document.activeElement.matches("input") || !getSelection().isCollapsed;
    if (answered && (!busy || main.className !== old.className)) {
      const focused = document.activeElement.getAttribute("href");
      const scrolled = [...old.querySelectorAll(".scroll")].map(box => box.scrollLeft);
      old.replaceWith(main);
      main.querySelectorAll(".scroll").forEach((box, i) => box.scrollLeft = scrolled[i] ?? 0);
      [...main.querySelectorAll("a")].find(link => link.getAttribute("href") === focused)?.focus({preventScroll: true});
    } else if (answered) {
      old.querySelector("header").replaceWith(main.querySelector("header"));
    }
    if (answered) document.title = fresh.title;
  } catch {
    answered = false;
  }
  document.getElementById("offline").hidden = answered;
  if (!answered) document.title = "No answer · pacstream";
}

(function later() {
  setTimeout(() => refresh().then(later), pause);
})();
