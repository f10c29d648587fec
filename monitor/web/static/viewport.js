// What part of the earth a map shows, and moving it by mouse, touch and keyboard.

export const KM_PER_DEGREE = 111.195;
const LEAST_KM = 2;
const TAP_PX = 8; // a press that moves farther is a drag
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// A centre, and the kilometres across the shorter side. A kilometre is as long eastwards as northwards.
export class Viewport {
  constructor(box) {
    this.box = box;
    this.squeeze = Math.cos(((box.south + box.north) / 2) * (Math.PI / 180));
    [this.width, this.height] = [1, 1];
    this.fit(box);
  }

  get pixelsPerKm() { return Math.min(this.width, this.height) / this.km; }
  get perLatitude() { return this.pixelsPerKm * KM_PER_DEGREE; }
  get perLongitude() { return this.perLatitude * this.squeeze; }

  x(longitude) { return this.width / 2 + (longitude - this.longitude) * this.perLongitude; }
  y(latitude) { return this.height / 2 - (latitude - this.latitude) * this.perLatitude; }

  placeAt(x, y) {
    return [this.latitude - (y - this.height / 2) / this.perLatitude, this.longitude + (x - this.width / 2) / this.perLongitude];
  }

  kmToShow({ south, north, west, east }) {
    const degreesPerPixel = Math.max((north - south) / this.height, ((east - west) * this.squeeze) / this.width);
    return 1.03 * degreesPerPixel * KM_PER_DEGREE * Math.min(this.width, this.height);
  }

  fit(box) { this.set((box.south + box.north) / 2, (box.west + box.east) / 2, this.kmToShow(box), Infinity); }

  // The centre stays in the region, so that the reader cannot get lost.
  set(latitude, longitude, km, mostKm = 1.5 * this.kmToShow(this.box)) {
    const { south, north, west, east } = this.box;
    [this.latitude, this.longitude] = [clamp(latitude, south, north), clamp(longitude, west, east)];
    this.km = clamp(km, LEAST_KM, mostKm);
  }

  pan(dx, dy) { this.set(...this.placeAt(this.width / 2 - dx, this.height / 2 - dy), this.km); }

  // The point at (x, y) stays where it is.
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const [latitude, longitude] = this.placeAt(x, y);
    this.set(this.latitude, this.longitude, this.km / factor);
    this.pan(x - this.x(longitude), y - this.y(latitude));
  }

  toString() { return `${this.latitude.toFixed(3)},${this.longitude.toFixed(3)},${Number(this.km.toPrecision(3))}`; }
}

// Calls `map.moved()` after each move of `map.viewport`, and `map.point`, `map.pick` and `map.goHome`.
export function steer(canvas, map) {
  const pointers = new Map();
  let travel = 0;
  const where = (event) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  const grip = () => {
    const [a, b = a] = pointers.values();
    return { x: (a[0] + b[0]) / 2, y: (a[1] + b[1]) / 2, spread: Math.hypot(a[0] - b[0], a[1] - b[1]) };
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    travel = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, where(event));
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return map.point(where(event));
    const before = grip();
    pointers.set(event.pointerId, where(event));
    const after = grip();
    travel += Math.hypot(after.x - before.x, after.y - before.y);
    if (travel < TAP_PX) return;
    map.viewport.pan(after.x - before.x, after.y - before.y);
    if (before.spread && after.spread) map.viewport.zoom(after.spread / before.spread, after.x, after.y);
    map.moved();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && travel < TAP_PX) map.pick(where(event), true);
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  for (const leaving of ["pointerleave", "blur"]) canvas.addEventListener(leaving, () => map.point(null));

  canvas.addEventListener("wheel", (event) => {
    if (!map.isMain && document.activeElement !== canvas) return; // the page scrolls past a small map
    event.preventDefault();
    map.viewport.zoom(2 ** clamp(-event.deltaY / (event.deltaMode ? 6 : 250), -1, 1), ...where(event));
    map.moved();
  }, { passive: false });

  canvas.addEventListener("keydown", (event) => {
    const { viewport } = map;
    const [centre, step] = [[viewport.width / 2, viewport.height / 2], event.shiftKey ? 6 : 40];
    const move = (change) => () => (change(), map.moved());
    const action = {
      ArrowLeft: move(() => viewport.pan(step, 0)),
      ArrowRight: move(() => viewport.pan(-step, 0)),
      ArrowUp: move(() => viewport.pan(0, step)),
      ArrowDown: move(() => viewport.pan(0, -step)),
      "+": move(() => viewport.zoom(1.5)),
      "=": move(() => viewport.zoom(1.5)),
      "-": move(() => viewport.zoom(1 / 1.5)),
      Home: () => map.goHome(),
      Enter: () => map.pick(centre, false),
      Escape: () => map.pick(null),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    map.point(centre);
  });
}
