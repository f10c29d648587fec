// Paints one frame of a map on a canvas.

import { colour, rem } from "./live.js";

const BLACK = "#05080d";
const BESIDE = [[1, 0], [-1, 0]];
export const AROUND = [...BESIDE, [0, 1], [0, -1]];

export class Painter {
  labels = []; // the boxes that are taken, some with their town

  constructor(canvas, viewport) {
    const { width, height } = viewport;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    [this.pen, this.view, this.unit] = [canvas.getContext("2d"), viewport, rem(1)];
    this.font = getComputedStyle(canvas).fontFamily;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.lineJoin = "round";
    this.pen.textBaseline = "middle";
  }

  // Lines of [longitude, latitude], as a path on the screen.
  path(lines) {
    const path = new Path2D();
    for (const line of lines)
      line.forEach(([longitude, latitude], i) => path[i ? "lineTo" : "moveTo"](this.view.x(longitude), this.view.y(latitude)));
    return path;
  }

  fill(path, style) {
    this.pen.fillStyle = style;
    this.pen.fill(path);
  }

  // A dark casing keeps a line visible on the brightest cells.
  stroke(path, style, width, { dash = [], cased = true } = {}) {
    this.pen.setLineDash(dash);
    for (const [ink, extra] of [...(cased ? [[BLACK, 2]] : []), [style, 0]]) {
      [this.pen.strokeStyle, this.pen.lineWidth] = [ink, width + extra];
      this.pen.stroke(path);
    }
    this.pen.setLineDash([]);
  }

  // Writes beside a point, where there is room. Returns the label's box, or nothing.
  label(text, x, y, { gap = 0, size = 0.78, weight = 500, ink = "white", room = 2, sides = BESIDE } = {}) {
    const height = size * this.unit;
    if (x < 0 || y < height || x > this.view.width || y > this.view.height - height) return;
    this.pen.font = `${weight} ${height}px ${this.font}`;
    const { width } = this.pen.measureText(text);
    for (const [across, down] of sides) {
      const [left, middle] = [x + across * (gap + width / 2) - width / 2, y + down * (gap + height / 2)];
      const box = { left, right: left + width, top: middle - height / 2, bottom: middle + height / 2 };
      const meets = (other) =>
        box.left < other.right + room && box.right > other.left - room && box.top < other.bottom + room && box.bottom > other.top - room;
      if (box.left < 0 || box.right > this.view.width || this.labels.some(meets)) continue;
      [this.pen.strokeStyle, this.pen.lineWidth, this.pen.fillStyle] = [BLACK, 3, ink];
      this.pen.strokeText(text, left, middle);
      this.pen.fillText(text, left, middle);
      this.labels.push(box);
      return box;
    }
  }

  circle(x, y, radius) {
    const path = new Path2D();
    path.arc(x, y, radius, 0, 2 * Math.PI);
    return path;
  }

  // A polygon around a point, whose corners lie at each of `radii` in turn.
  polygon(x, y, corners, ...radii) {
    const path = new Path2D();
    for (let corner = 0; corner < corners; corner++) {
      const [angle, radius] = [(2 * Math.PI * corner) / corners, radii[corner % radii.length]];
      path.lineTo(x + radius * Math.sin(angle), y - radius * Math.cos(angle));
    }
    path.closePath();
    return path;
  }

  cells({ grid }, picture) {
    const [left, top] = [this.view.x(grid.west), this.view.y(grid.south + grid.rows * grid.step_latitude)];
    const [width, height] = [grid.step_longitude * this.view.perLongitude, grid.step_latitude * this.view.perLatitude];
    this.pen.imageSmoothingEnabled = false;
    this.pen.drawImage(picture, left, top, grid.columns * width, grid.rows * height);
  }

  // What is written in cells, if they are large enough to hold it.
  cellNotes({ grid, notes }) {
    if (grid.step_longitude * this.view.perLongitude < 2.4 * this.unit) return;
    for (const [latitude, longitude, text] of notes)
      this.label(text, this.view.x(longitude), this.view.y(latitude), { weight: 700, sides: [[0, 0]] });
  }

  // One that would lie on a larger one is left out until the reader zooms in. Returns what can be pointed at.
  earthquakes(events, ink, solid) {
    const closeness = Math.min(Math.max(Math.sqrt(this.view.pixelsPerKm / 1.5), 0.55), 1.3);
    const drawn = [];
    return events.toReversed().flatMap(({ latitude, longitude, magnitude, text, label }) => {
      const [x, y] = [this.view.x(longitude), this.view.y(latitude)];
      const radius = this.unit * Math.min(0.13 * closeness * 1.55 ** Math.max(magnitude - 3, -0.5), 1.1);
      if (drawn.some((other) => Math.hypot(other.x - x, other.y - y) < 0.8 * (other.radius + radius) + 1)) return [];
      drawn.push({ x, y, radius });
      const reach = label ? Math.max(radius, 0.7 * this.unit) : radius;
      const shape = label ? this.polygon(x, y, 10, reach, 0.45 * reach) : this.circle(x, y, radius);
      this.pen.globalAlpha = label || solid ? 1 : Math.min(Math.max(0.3 * (magnitude - 1.5), 0.55), 1);
      if (solid || label) this.fill(shape, ink);
      this.stroke(shape, solid || label ? BLACK : ink, label ? 1.5 : 1, { cased: !solid && !label && magnitude >= 4 });
      this.pen.globalAlpha = 1;
      return { x, y, radius: reach, text, label, ink };
    });
  }

  stations(stations) {
    const radius = this.unit * (stations.length > 60 ? 0.35 : 0.55);
    return stations.map(({ latitude, longitude, tone, flagged, text, code }) => {
      const [x, y] = [this.view.x(longitude), this.view.y(latitude)];
      const corners = { bad: [8, radius, 0.2 * radius], none: [4, 0.8 * radius] }[tone] ?? [3, radius];
      const shape = this.polygon(x, y, ...corners);
      this.fill(shape, flagged || tone === "bad" ? colour(tone) : BLACK);
      this.stroke(shape, colour(tone), 1.3);
      return { x, y, radius, text, code };
    });
  }

  // The largest first, as many as there is room for.
  towns(towns, own = {}) {
    for (const [name, latitude, longitude, population] of towns) {
      if (this.labels.some(({ town }) => town?.latitude === latitude && town.longitude === longitude)) continue;
      const [x, y, large] = [this.view.x(longitude), this.view.y(latitude), population >= 100000];
      const style = { gap: 5, room: this.unit * (large ? 0.8 : population >= 20000 ? 1.5 : 2.6), size: large ? 0.82 : 0.74, ink: large ? "white" : "#d5deea" };
      const box = this.label(name, x, y, { ...style, ...own });
      if (!box) continue;
      box.town = { latitude, longitude, x, y };
      this.fill(this.circle(x, y, 3), BLACK);
      this.fill(this.circle(x, y, 2), "white");
    }
  }

  cross(x, y, ink) {
    const [path, far, near] = [new Path2D(), this.unit, 0.3 * this.unit];
    for (const [dx, dy] of [[1, 0], [-1, 0], [0, 1], [0, -1]]) {
      path.moveTo(x + near * dx, y + near * dy);
      path.lineTo(x + far * dx, y + far * dy);
    }
    this.stroke(path, ink, 2.5);
  }

  scaleBar() {
    const most = (6 * this.unit) / this.view.pixelsPerKm;
    const decade = 10 ** Math.floor(Math.log10(most));
    const km = Number(([5, 2, 1].find((step) => step * decade <= most) * decade).toPrecision(1));
    const [length, y] = [km * this.view.pixelsPerKm, this.view.height - this.unit];
    this.stroke(new Path2D(`M10 ${y - 3}v3h${length}v-3`), "white", 1);
    this.labels.push({ left: 0, right: 10 + length, top: y - 6, bottom: y + 6 });
    this.label(`${km} km`, 15 + length, y - 1, { size: 0.72, room: 0 });
  }
}
