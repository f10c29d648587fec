// <chart-set>: the charts that the server describes (see charts.py), as SVG.
// Point at a chart, touch it, or use the arrow keys to read its values. Drag with a mouse to zoom the set.

import { Drawing, element, localMinute, rem, zoneOffsetMs } from "./live.js";

const [MINUTE_MS, DAY_MS] = [60000, 86400000];
const shape = (tag, attributes, ...children) => element(`svg:${tag}`, attributes, ...children);
const number = (value, digits) =>
  value && (Math.abs(value) < 1e-3 || Math.abs(value) >= 1e6)
    ? value.toExponential(2).replace(/\.?0*e/, "e")
    : Number(value.toPrecision(Math.abs(value) < 1000 ? digits : 7)).toLocaleString("en", { maximumFractionDigits: 8 });
const percent = (value) => `${number(100 * value, 3)}%`;
const written = (axis, value, digits = 4) =>
  axis.ticks?.find(([tick]) => tick === value)?.[1] ?? ({ time: localMinute, percent })[axis.kind]?.(value) ?? number(value, digits);

function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.max(Math.floor(high / step + 1e-9) - first + 1, 0) }, (_, i) => (first + i) * step + 0);
}

function timeTicks(low, high, most) {
  const [offset, least] = [zoneOffsetMs(high), (high - low) / most];
  const steps = [...[1, 5, 15, 30, 60, 180, 360, 720].map((n) => n * MINUTE_MS), ...[1, 2, 4, 7, 14].map((n) => n * DAY_MS)];
  const text = (local, from, to) => new Date(local).toISOString().slice(from, to);
  const step = steps.find((size) => size >= least);
  if (step)
    return multiples(step, low + offset, high + offset).map((local) => [local - offset, local % DAY_MS ? text(local, 11, 16) : text(local, 5, 10)]);
  const months = [1, 2, 3, 6, 12, 24, 60, 120].find((count) => count * 30.5 * DAY_MS >= least) ?? 600;
  const monthOf = (ms) => 12 * new Date(ms + offset).getUTCFullYear() + new Date(ms + offset).getUTCMonth();
  return multiples(months, monthOf(low) + 1, monthOf(high))
    .map((month) => Date.UTC(Math.floor(month / 12), month % 12))
    .map((local) => [local - offset, text(local, 0, months < 12 ? 7 : 4)]);
}

// Pairs of a value and its text, no more than about `most`.
function ticks(axis, [low, high], most) {
  if (axis.ticks) return axis.ticks.filter((_, i) => (axis.ticks.length - 1 - i) % Math.ceil(axis.ticks.length / (most + 1)) === 0);
  if (axis.kind === "time") return timeTicks(low, high, most);
  const decades = Math.log10(high / low);
  let values;
  if (axis.kind === "log" && decades >= 1) {
    const powers = multiples(Math.ceil(decades / most), Math.log10(low) - 1, Math.log10(high)).map((log) => 10 ** log);
    values = powers.flatMap((power) => (2 * decades <= most ? [power, 3 * power] : [power])).filter((value) => value >= low && value <= high);
  } else {
    const decade = 10 ** Math.floor(Math.log10((high - low) / most));
    values = multiples([1, 2, 5, 10].find((step) => step * decade >= (high - low) / most) * decade, low, high);
  }
  return values.map((value) => [value, written(axis, value, 7)]);
}

function extent(axis, values) {
  if (axis.range) return axis.range;
  const log = axis.kind === "log";
  const known = values.filter((value) => value !== null && (!log || value > 0)).map((value) => (log ? Math.log10(value) : value));
  const [low, high] = known.length ? [known.reduce((a, b) => Math.min(a, b)), known.reduce((a, b) => Math.max(a, b))] : [0, 1];
  const margin = 0.05 * (high - low) || (axis.kind === "time" ? DAY_MS : 0.5);
  return [low - margin, high + margin].map((end) => (log ? 10 ** end : end));
}

function scale(axis, [low, high], from, to) {
  const warp = axis.kind === "log" ? (value) => Math.log10(Math.max(value, 1e-300)) : (value) => value;
  return (value) => Math.round(10 * (from + ((warp(value) - warp(low)) / (warp(high) - warp(low))) * (to - from))) / 10;
}

// The runs of a series' points that have no missing value.
function runs({ x, y }) {
  const found = [[]];
  x.forEach((_, i) => (y[i] === null ? found.push([]) : found.at(-1).push(i)));
  return found.filter((run) => run.length);
}

// A series as SVG path data.
function outline(series, X, Y, height) {
  const { kind, x, y, high } = series;
  if (kind === "spans") return x.map((start, i) => `M${X(start)} 0H${Math.max(X(high[i]), X(start) + 2)}V${height}H${X(start)}z`).join("");
  const point = (values) => (i) => `${X(x[i])} ${Y(values[i])}`;
  const band = (run) => `M${[...run.map(point(y)), ...run.toReversed().map(point(high))].join("L")}z`;
  const drawRun = {
    line: (run) => `M${run.map(point(y)).join("L")}h0`,
    steps: (run) => `M${point(y)(run[0])}${run.map((i) => `H${X(x[i])}V${Y(y[i])}`).join("")}`,
    dots: (run) => run.map((i) => `M${point(y)(i)}h0`).join(""),
    ranges: (run) => run.map((i) => `M${point(y)(i)}V${Y(high[i])}`).join(""),
    band,
    envelope: band,
  }[kind];
  return runs(series).map(drawRun).join("");
}

function reading({ x: xAxis, y: yAxis, series }, at) {
  const values = series.flatMap(({ name, kind, x, y, high, texts }) => {
    if (kind === "spans") return x.some((start, i) => start <= at && at < high[i]) ? [name] : [];
    const i = x.indexOf(at);
    if (!name || i < 0 || y[i] === null) return [];
    return [`${name}: ${texts?.[i] ?? [y, high].filter(Boolean).map((column) => written(yAxis, column[i])).join(" – ")}`];
  });
  return [written(xAxis, at), ...values].join(" · ");
}

export class ChartSet extends Drawing {
  async update() {
    if (this.address !== this.dataset.charts) [this.address, this.zoom] = [this.dataset.charts, null];
    if (await this.load({ charts: 30000 })) this.draw();
    if (this.resizes) return;
    this.resizes = new ResizeObserver(() => this.width !== this.clientWidth && requestAnimationFrame(() => this.draw()));
    this.resizes.observe(this);
  }

  draw() {
    const charts = this.found.charts ?? [];
    const focused = [...this.querySelectorAll("svg")].indexOf(document.activeElement);
    const figures = charts.map(({ title, note, series }) => {
      const named = series.filter(({ name }, i) => name && series.findIndex((other) => other.name === name) === i);
      const keys = named.map(({ name, tone, kind }) => element("span", {}, element("i", { class: `key ${tone} ${kind}` }), name));
      return element("figure", {}, element("figcaption", {}, element("b", {}, title), ...keys),
        element("div", { class: series.length ? "plot" : "" }), element("p", { class: series.length ? "small muted" : "empty" }, note));
    });
    this.replaceChildren(...figures);
    this.width = this.clientWidth;
    charts.forEach((chart, i) => chart.series.length && this.plot(chart, figures[i].querySelector(".plot")));
    this.querySelectorAll("svg")[focused]?.focus({ preventScroll: true });
  }

  plot(chart, holder) {
    const [width, height, { x: xAxis, y: yAxis, series }] = [holder.clientWidth, holder.clientHeight, chart];
    const drawn = series.filter(({ kind }) => kind !== "spans");
    const xRange = (xAxis.kind === "time" && this.zoom) || extent(xAxis, drawn.flatMap(({ x }) => x));
    const inView = (x) => x >= xRange[0] && x <= xRange[1];
    const yRange = extent(yAxis, drawn.flatMap(({ x, y, high }) => [y, high ?? []].flatMap((column) => column.filter((_, i) => inView(x[i])))));
    const yTicks = ticks(yAxis, yRange, Math.max(height / rem(2.4), 2));
    const left = rem(Math.max(3.4, 0.8 + 0.45 * Math.max(...yTicks.map(([, text]) => text.length))));
    const [right, bottom] = [width - rem(1), height - rem(xAxis.title ? 2.4 : 1.4)];
    const [X, Y] = [scale(xAxis, xRange, left, right), scale(yAxis, yRange, bottom - 3, rem(0.5))];
    const cursor = shape("line", { class: "cursor", y1: 0, y2: bottom, visibility: "hidden" });
    const svg = shape("svg", { width, height, tabindex: 0, role: "img", "aria-label": chart.title },
      ...yTicks.flatMap(([value, text]) => [
        shape("line", { x1: left, x2: right, y1: Y(value), y2: Y(value) }),
        shape("text", { x: left - 6, y: Y(value), dy: ".35em", "text-anchor": "end" }, text)]),
      ...ticks(xAxis, xRange, Math.max((right - left) / rem(xAxis.ticks ? 6 : 4.5), 2)).flatMap(([value, text]) => [
        shape("line", { x1: X(value), x2: X(value), y1: 0, y2: bottom }),
        shape("text", { x: X(value), y: bottom + rem(1), "text-anchor": "middle" }, text)]),
      shape("text", { x: (left + right) / 2, y: height - rem(0.2), "text-anchor": "middle" }, xAxis.title),
      shape("svg", { x: left - 4, width: right - left + 8, height: bottom, viewBox: `${left - 4} 0 ${right - left + 8} ${bottom}` },
        ...series.map((one) => shape("path", { class: `${one.kind} ${one.tone}${one.dashed ? " dashed" : ""}`, d: outline(one, X, Y, bottom) }))),
      cursor);
    const readout = element("output", { hidden: "" });
    holder.replaceChildren(svg, readout);

    const stops = [...new Set(drawn.filter(({ name }) => name).flatMap(({ x, y }) => x.filter((_, i) => y[i] !== null)))].filter(inView).sort((a, b) => a - b);
    let [stop, pressed] = [stops.length - 1, null];
    const show = (shown) => {
      readout.hidden = !shown || !stops.length;
      cursor.setAttribute("visibility", readout.hidden ? "hidden" : "visible");
      if (readout.hidden) return;
      for (const end of ["x1", "x2"]) cursor.setAttribute(end, X(stops[stop]));
      readout.textContent = reading(chart, stops[stop]);
    };
    const follow = (event) => {
      const away = (i) => Math.abs(X(stops[i]) - event.clientX + svg.getBoundingClientRect().left);
      stop = stops.reduce((best, _, i) => (away(i) < away(best) ? i : best), 0);
      show(true);
    };
    svg.onpointermove = follow;
    svg.onpointerdown = (event) => (follow(event), (pressed = event.pointerType === "mouse" ? stops[stop] : null));
    svg.onpointerup = () => {
      const dragged = xAxis.kind === "time" && pressed && Math.abs(X(pressed) - X(stops[stop])) > 20;
      if (dragged) (this.zoom = [pressed, stops[stop]].sort((a, b) => a - b)), this.draw();
    };
    svg.ondblclick = () => ((this.zoom = null), this.draw());
    svg.onpointerleave = (event) => event.pointerType === "mouse" && show(false);
    svg.onblur = () => show(false);
    svg.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      stop = Math.min(Math.max(stop + step, 0), stops.length - 1);
      show(true);
    };
  }
}
