"use strict";
// Keeps the page current, and says so when it cannot. It edits the page in place, so that focus, selection, typing and
// scrolling all outlast a refresh.
const pause = 5000, patience = 20000;

// Nodes with the same key stand for the same thing.
function key(node) {
  return node instanceof Element ? node.id || node.dataset.key || `${node.nodeName}.${node.classList}` : node.nodeName;
}

// Only the characters that differ are replaced, since that moves the ends of a selection with the text.
function updateText(node, fresh) {
  const old = node.data, shorter = Math.min(old.length, fresh.length);
  let head = 0, tail = 0;
  while (head < shorter && old[head] === fresh[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  node.replaceData(head, old.length - head - tail, fresh.slice(head, fresh.length - tail));
}

// A browser drops the focus and the selection of what moves.
function move(node, before) {
  const focused = document.activeElement, selection = getSelection();
  const ends = [selection.anchorNode, selection.anchorOffset, selection.focusNode, selection.focusOffset];
  const selected = !selection.isCollapsed && (node.contains(ends[0]) || node.contains(ends[2]));
  before.before(node);
  if (node.contains(focused)) focused.focus({preventScroll: true});
  if (selected && [0, 2].every(i => ends[i] instanceof Text)) selection.setBaseAndExtent(...ends);
}

function update(node, fresh) {
  if (!(node instanceof Element)) {
    if (node.data !== fresh.data) updateText(node, fresh.data);
    return;
  }
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const {name, value} of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const spare = Map.groupBy(node.childNodes, key);
  const pairs = [...fresh.childNodes].map(child => [spare.get(key(child))?.shift(), child]);
  for (const left of spare.values()) left.forEach(child => child.remove());
  let next = node.firstChild;
  for (const [old, child] of pairs) {
    if (!old) {
      node.insertBefore(child, next);
      continue;
    }
    if (old === next) next = next.nextSibling;
    else move(old, next);
    update(old, child);
  }
}

async function read() {
  try {
    const response = await fetch(location.href, {signal: AbortSignal.timeout(patience)});
    return new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    return null;
  }
}

let timer = setTimeout(refresh, pause);

async function refresh() {
  clearTimeout(timer);
  timer = null;
  const page = await read(), fresh = page?.getElementById("pacstream"), main = document.getElementById("pacstream");
  let shown = false;
  try {
    if (fresh?.hasAttribute("data-unread")) {
      // With no state to show, the last one stays, in grey.
      update(document.getElementById("stalls"), page.getElementById("stalls"));
      main.className = fresh.className;
    } else if (fresh) {
      update(main, fresh);
    }
    shown = Boolean(fresh);
  } finally {
    document.getElementById("offline").hidden = shown;
    document.title = shown ? page.title : "No answer · pacstream";
    timer = setTimeout(refresh, pause);
  }
}

// Browsers slow the timers of a tab that is out of sight.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && timer !== null) refresh();
});
