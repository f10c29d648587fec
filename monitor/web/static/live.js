// Keeps a page current, and says so when it cannot.
// The address holds all that the reader has chosen. The server draws the page for that address, and the
// page on screen is patched to match, so a selection, the focus and an opened section stay as they are.

const PERIOD_MS = 3000;
const PATIENCE_MS = 15000;
let heard = new Date();
let turns = 0;

async function fetched(url, failsFrom) {
  const reply = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (reply.status >= failsFrom) throw new Error(`${url} answered ${reply.status}`);
  return reply.text();
}

// A part of the page that draws itself, from the JSON at the addresses in some of its data- attributes.
export class Drawing extends HTMLElement {
  sources = {};
  found = {};

  // Fetches each source whose address has changed, or whose answer is older than `keepMs[name]`.
  async load(keepMs) {
    const changes = await Promise.all(Object.entries(keepMs).map(async ([name, ms]) => {
      const [address, last] = [this.dataset[name], this.sources[name]];
      if (last && last.address === address && Date.now() - last.time < ms) return false;
      const text = address ? await fetched(address, 400) : "null";
      if (address !== this.dataset[name]) return false; // overtaken by a later choice
      this.sources[name] = { address, text, time: Date.now() };
      if (text === last?.text) return false;
      this.found[name] = JSON.parse(text);
      return true;
    }));
    return changes.includes(true);
  }
}

const idOf = (node) => node?.getAttribute?.("id");

function patchAttributes(node, fresh) {
  for (const { name } of [...node.attributes])
    if (!fresh.hasAttribute(name) && name !== "open") node.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (node.getAttribute(name) !== value && name !== "open") node.setAttribute(name, value);
  if (node.type === "radio") node.checked = fresh.hasAttribute("checked");
  else if (node.matches("input[data-follows]:not(:focus)")) node.value = fresh.getAttribute("value");
}

function patchChildren(node, fresh) {
  const ids = new Set([...fresh.children].map(idOf));
  for (const child of [...node.children]) if (idOf(child) && !ids.has(idOf(child))) child.remove();
  let next = node.firstChild;
  const drop = () => ((next = next.nextSibling), (next?.previousSibling ?? node.lastChild).remove());
  for (const wanted of [...fresh.childNodes]) {
    const known = idOf(wanted) && [...node.children].find((child) => idOf(child) === idOf(wanted));
    while (known && next !== known && !idOf(next)) drop();
    if (known && next !== known) next = node.insertBefore(known, next);
    if (next && next.nodeName === wanted.nodeName && idOf(next) == idOf(wanted)) {
      patch(next, wanted);
      next = next.nextSibling;
    } else node.insertBefore(wanted, next);
  }
  while (next) drop();
}

function patch(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
  } else if (!node.hasAttribute("data-kept")) {
    patchAttributes(node, fresh);
    if (!node.hasAttribute("data-drawing")) patchChildren(node, fresh);
  }
}

function showContact(error) {
  if (error) console.warn(error);
  else heard = new Date();
  document.documentElement.classList.toggle("lost", Boolean(error));
  const banner = document.getElementById("lost");
  banner.hidden = !error;
  if (error) banner.querySelector("time").textContent = localMinute(heard.getTime());
}

const updateDrawings = () => Promise.all([...document.querySelectorAll("[data-drawing]")].map((part) => part.update()));

async function refresh() {
  const turn = ++turns;
  try {
    const page = new DOMParser().parseFromString(await fetched(location.href, 500), "text/html"); // a refusal is a page too
    if (turn !== turns) return;
    if (!page.getElementById("lost")) throw new Error("the answer is not one of our pages");
    [document.title, document.documentElement.lang] = [page.title, page.documentElement.lang];
    patch(document.body, page.body);
    await updateDrawings();
    showContact(null);
  } catch (error) {
    showContact(error);
  }
}

// The address with some choices changed. An empty value removes a choice.
function changed(changes, from = location.href) {
  const address = new URL(from);
  for (const [name, value] of Object.entries(changes))
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  address.search = address.search.replaceAll("%2C", ",").replaceAll("%3A", ":");
  return address;
}

export const chosen = (name) => new URL(location).searchParams.get(name);

// Puts a choice in the address, where the server need not hear of it at once.
export const note = (changes) => history.replaceState(null, "", changed(changes));

// Makes a choice. The browser's Back button undoes it, unless it only `amends` the last one.
export function choose(changes, { amends = false, from } = {}) {
  history[amends ? "replaceState" : "pushState"](null, "", changed(changes, from));
  return refresh();
}

// Times are shown and typed in the monitor's time zone, not the browser's.
const clock = new Intl.DateTimeFormat("sv", { timeZone: document.documentElement.dataset.zone, dateStyle: "short", timeStyle: "short" });
export const localMinute = (ms) => clock.format(ms);
export const zoneOffsetMs = (ms) => Date.parse(`${localMinute(ms).replace(" ", "T")}Z`) - Math.floor(ms / 60000) * 60000;

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
export const rem = (count) => count * parseFloat(getComputedStyle(document.documentElement).fontSize);

// An element with attributes and children. Text stays text.
export function element(tag, attributes = {}, ...children) {
  const node = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export function start() {
  updateDrawings().catch(showContact);
  if ("still" in document.body.dataset) return;
  document.addEventListener("change", ({ target }) => target.type === "radio" && choose({ [target.name]: target.value }));
  document.addEventListener("click", async (event) => {
    const link = event.target.closest("a[data-choice]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (link.lang) return location.assign(changed({ view: chosen("view") }, link.href));
    const moves = link.dataset.choice === "moves";
    await choose(moves ? {} : { view: chosen("view") }, { from: link.href });
    if (moves) document.getElementById("place")?.scrollIntoView({ block: "nearest" });
  });
  addEventListener("popstate", refresh);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  const again = async () => {
    if (!document.hidden) await refresh();
    setTimeout(again, PERIOD_MS);
  };
  setTimeout(again, PERIOD_MS);
}
