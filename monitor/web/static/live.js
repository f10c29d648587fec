// Keeps a page current, and says so when it cannot.
// Every element with an id and `data-live` is replaced by its namesake in a fresh copy of the page.

const PERIOD_MS = 3000;
const PATIENCE_MS = 15000;
const redraws = [];
const shown = new Map();
let heard = new Date();

export async function fetched(url, failsFrom = 400) {
  const reply = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (reply.status >= failsFrom) throw new Error(`${url} answered ${reply.status}`);
  return reply;
}

function showContact(error) {
  if (!error) heard = new Date();
  else console.warn(error);
  document.body.classList.toggle("lost", Boolean(error));
  const banner = document.getElementById("lost");
  banner.hidden = !error;
  banner.querySelector("time").textContent = `${heard.toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

// Runs `redraw` now and at every update. Returns a function that runs it at once, for controls.
export function keepDrawn(redraw) {
  redraws.push(redraw);
  const now = () => redraw().catch(showContact);
  now();
  return now;
}

// A part is left alone while someone types, selects or reads an opened section in it.
function inUse(part) {
  const selection = getSelection();
  return (
    part.querySelector("input:focus, textarea:focus, select:focus, details[open]") ||
    (!selection.isCollapsed && part.contains(selection.anchorNode))
  );
}

async function replaceParts() {
  const reply = await fetched(location.href, 500); // a refusal is a page too
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh || fresh.outerHTML === shown.get(part.id) || inUse(part)) continue;
    shown.set(part.id, fresh.outerHTML);
    part.className = fresh.className;
    part.replaceChildren(...fresh.childNodes);
  }
}

async function update() {
  try {
    await Promise.all([replaceParts(), ...redraws.map((redraw) => redraw())]);
    showContact(null);
  } catch (error) {
    showContact(error);
  }
  setTimeout(update, PERIOD_MS);
}

setTimeout(update, PERIOD_MS);
