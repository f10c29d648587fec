// <region-map>: cells, earthquakes, stations and towns. The server words and colours all of it.
// The page's main map (data-main) keeps its view in the address. With data-picks, a tap chooses a place.

import { Drawing, choose, chosen, colour, element, note } from "./live.js";
import { AROUND, Painter } from "./painter.js";
import { Viewport, steer } from "./viewport.js";

const KEEP_MS = { geography: Infinity, cells: 30000, marks: 0 };
const NEAR_PX = 7;

// One pixel for each cell, with north at the top.
function cellPicture({ grid, classes, legend }) {
  const picture = element("canvas", { width: grid.columns, height: grid.rows });
  const pen = picture.getContext("2d");
  classes.forEach((kind, cell) => {
    if (kind < 0) return;
    pen.fillStyle = legend[kind].colour;
    pen.fillRect(cell % grid.columns, grid.rows - 1 - Math.floor(cell / grid.columns), 1, 1);
  });
  return picture;
}

function cellText({ grid, texts, text_of }, latitude, longitude) {
  const row = Math.floor((latitude - grid.south) / grid.step_latitude);
  const column = Math.floor((longitude - grid.west) / grid.step_longitude);
  if (row < 0 || row >= grid.rows || column < 0 || column >= grid.columns) return [];
  return text_of.map((indexes) => texts[indexes[row * grid.columns + column]]);
}

export class RegionMap extends Drawing {
  get isMain() { return "main" in this.dataset; }

  async update() {
    const changed = await this.load(KEEP_MS);
    if (!this.found.geography) return;
    if (!this.viewport) this.build();
    if (changed) this.showLegend();
    if (changed || (this.isMain && this.shownView !== chosen("view") && !this.noting)) this.restore();
  }

  build() {
    [this.canvas, this.readout] = [this.querySelector("canvas"), this.querySelector("output")];
    this.viewport = new Viewport(this.found.geography.box);
    new ResizeObserver(() => this.restore()).observe(this.canvas);
    if (!this.querySelector("[data-zoom]")) return;
    steer(this.canvas, this);
    for (const button of this.querySelectorAll("[data-zoom]"))
      button.onclick = () => (Number(button.dataset.zoom) ? (this.viewport.zoom(Number(button.dataset.zoom)), this.moved()) : this.goHome());
  }

  showLegend() {
    const { cells } = this.found;
    this.picture = cells?.grid && cellPicture(cells);
    const keys = (cells?.legend ?? []).map(({ colour: ink, text }) =>
      element("span", {}, element("i", { class: "key", style: `--tone: ${ink}` }), text));
    this.querySelector(".legend")?.replaceChildren(...keys);
  }

  // Shows the view in the address, or the one that the reader left, or else the whole subject.
  restore() {
    const { width, height } = this.canvas.getBoundingClientRect();
    if (!width || !height) return;
    Object.assign(this.viewport, { width, height });
    if (this.isMain && !this.noting) this.shownView = chosen("view");
    const view = this.shownView?.split(",").map(Number);
    if (view?.length === 3 && view.every(Number.isFinite)) this.viewport.set(...view);
    else this.viewport.fit(this.found.marks?.home ?? this.found.geography.box);
    this.paint();
  }

  moved() {
    this.shownView = String(this.viewport);
    this.frame ??= requestAnimationFrame(() => this.paint());
    if (!this.isMain) return;
    clearTimeout(this.noting); // browsers limit how often the address may change
    this.noting = setTimeout(() => this.noteView(), 200);
  }

  noteView() {
    this.noting = clearTimeout(this.noting);
    if (this.isMain) note({ view: this.shownView });
  }

  goHome() {
    this.shownView = null;
    this.noteView();
    this.restore();
  }

  paint() {
    this.frame = null;
    const { geography, cells } = this.found;
    const { events = [], followed = [], stations = [], outlines = [], place } = this.found.marks ?? {};
    const [view, painter] = [this.viewport, new Painter(this.canvas, this.viewport)];
    const { south, north, west, east } = geography.box;
    const land = painter.path(geography.land);
    painter.fill(land, colour("land"));
    if (this.picture) painter.cells(cells, this.picture);
    painter.stroke(land, "#9db0c8", 1, { cased: false });
    const edge = [[west, south], [east, south], [east, north], [west, north], [west, south]];
    painter.stroke(painter.path([edge]), colour("none"), 1, { dash: [2, 3], cased: false });
    const plain = (list) => list.filter((event) => !event.label);
    const starred = (list) => list.filter((event) => event.label);
    this.targets = [...painter.earthquakes(plain(events), "#cfeaff"), ...painter.earthquakes(plain(followed), colour("good"), true)];
    for (const { lines, tone, dashed } of outlines)
      painter.stroke(painter.path(lines), colour(tone), 2, { dash: dashed ? [7, 5] : [] });
    this.targets.push(
      ...painter.stations(stations),
      ...painter.earthquakes(starred(events), "white"),
      ...painter.earthquakes(starred(followed), colour("good")),
    );
    if (place) painter.cross(view.x(place[1]), view.y(place[0]), colour("accent"));

    const { left, top } = this.canvas.getBoundingClientRect();
    const buttons = this.querySelector(".zoom")?.getBoundingClientRect();
    if (buttons) painter.labels.push({ left: buttons.left - left, right: view.width, top: 0, bottom: buttons.bottom - top });
    painter.scaleBar();
    const stars = this.targets.filter(({ label }) => label).toReversed();
    for (const { x, y, radius } of stars) painter.labels.push({ left: x - radius / 2, right: x + radius / 2, top: y - radius / 2, bottom: y + radius / 2 });
    painter.towns(this.found.marks?.towns ?? [], { room: 2, gap: 8, sides: [[-1, 0], [1, 0], [-1, -0.6], [1, -0.6]] });
    for (const { x, y, radius, label, ink } of stars)
      painter.label(label, x, y, { gap: radius + 2, weight: 700, size: 0.9, ink, room: 0, sides: AROUND });
    if (cells?.notes) painter.cellNotes(cells);
    if (!this.matches(".small-map") || this.shownView) painter.towns(geography.towns); // or they would hide its cells
    for (const { x, y, radius, code } of this.targets)
      if (code) painter.label(code, x, y, { gap: radius + 2, size: 0.68, ink: colour("accent"), sides: AROUND });
    if (this.canvas.matches(":focus-visible")) painter.cross(view.width / 2, view.height / 2, "white");
    this.labels = painter.labels;
  }

  // Says what lies at a point of the canvas.
  point(at) {
    this.readout.hidden = !at;
    if (!at) return;
    const [latitude, longitude] = this.viewport.placeAt(...at);
    const target = this.targets.findLast(({ x, y, radius }) => Math.hypot(x - at[0], y - at[1]) < Math.max(radius, 4));
    const cell = this.found.cells?.grid ? cellText(this.found.cells, latitude, longitude) : [];
    const position = `${latitude.toFixed(2)}°, ${(((longitude + 540) % 360) - 180).toFixed(2)}°`;
    this.readout.replaceChildren(...[...cell, target?.text, position].filter(Boolean).map((line) => element("div", {}, line)));
  }

  // A tap on a town's dot or name chooses the town. Any other tap chooses the very point.
  pick(at, snaps) {
    if (!("picks" in this.dataset)) return this.point(at);
    if (this.noting) this.noteView();
    if (!at) return choose({ place: "" });
    const [x, y] = at;
    const hit = snaps && this.labels.find(({ town, left, right, top, bottom }) =>
      town && (Math.hypot(town.x - x, town.y - y) < NEAR_PX || (x > left && x < right && y > top && y < bottom)));
    const place = hit ? [hit.town.latitude, hit.town.longitude] : this.viewport.placeAt(x, y);
    choose({ place: place.map((degrees) => degrees.toFixed(4)).join() });
  }
}
