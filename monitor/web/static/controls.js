// The controls that a link or a radio button cannot be: the time, and the search for a town.

import { choose, zoneOffsetMs } from "./live.js";

const TYPING_PAUSE_MS = 200;
let waiting, sliding = false;

const later = (action) => (clearTimeout(waiting), (waiting = setTimeout(action, TYPING_PAUSE_MS)));
const stamp = (ms) => `${new Date(ms).toISOString().slice(0, 16)}Z`;
const suggestions = () => document.getElementById("suggestions");

function slide(slider) {
  const at = slider.value === slider.max ? "" : stamp(slider.valueAsNumber * 60000);
  choose({ at }, { amends: sliding });
  sliding = true;
}

function type(field) {
  const typed = field.valueAsNumber;
  if (field.value && field.validity.valid) choose({ at: stamp(typed - zoneOffsetMs(typed - zoneOffsetMs(typed))) });
  else if (!field.value && !field.validity.badInput) choose({ at: "" });
}

async function suggest(field) {
  const [text, query] = [field.value, new URLSearchParams(location.search)];
  query.set("q", text);
  const found = text.trim() ? await (await fetch(`/towns?${query}`)).text() : "";
  const list = new DOMParser().parseFromString(found, "text/html").getElementById("suggestions");
  if (text === field.value) suggestions().replaceChildren(...(list?.children ?? []));
}

function closeSearch() {
  document.getElementById("search").value = "";
  suggestions().replaceChildren();
}

const ON_INPUT = { slider: slide, time: type, search: suggest };
document.addEventListener("input", ({ target }) => target.id in ON_INPUT && later(() => ON_INPUT[target.id](target)));
document.addEventListener("focusout", () => (sliding = false));

document.addEventListener("submit", async (event) => {
  if (event.target.id !== "finder") return;
  event.preventDefault();
  clearTimeout(waiting);
  const field = document.getElementById("search");
  await suggest(field);
  suggestions().querySelector("a")?.click();
});

// After the click has been followed.
addEventListener("click", ({ target }) => {
  if (!target.closest("#suggestions a")) return;
  closeSearch();
  document.querySelector("region-map canvas").focus({ preventScroll: true });
});

// On a phone, a note on the chosen place lies over the page until the place's own section is in sight.
addEventListener("scroll", () => {
  const top = document.getElementById("place")?.getBoundingClientRect().top;
  document.documentElement.classList.toggle("reading-place", top < innerHeight / 2);
}, { passive: true });

document.addEventListener("keydown", (event) => {
  if (!event.target.closest("#finder")) return;
  const stops = [...document.querySelectorAll("#search, #suggestions a")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") closeSearch(), stops[0].focus();
  if (step) event.preventDefault(), stops[stops.indexOf(event.target) + step]?.focus();
});
