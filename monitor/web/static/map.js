import {
  axis, cells, colour, draw, geography, literal, mapAxes, minute, nothing, rem, remember, rings, watch,
} from "./charts.js";

const element = (id) => document.getElementById(id);
const controls = element("controls");
const slider = element("slider");
const chosen = (name) => controls.querySelector(`input[name=${name}]:checked`).value;

const HEAT = [[0, "rgba(20,25,70,0)"], [0.15, "rgba(52,36,120,0.45)"], [0.35, "rgba(112,38,130,0.75)"], [0.55, "rgba(190,58,110,0.88)"], [0.72, "#ee6a4c"], [0.87, "#fcb045"], [1, "#fdf6b2"]];
const GAIN = [[0, "rgba(60,130,230,0.8)"], [1 / 3, "rgba(60,70,100,0)"], [0.5, "rgba(190,58,110,0.8)"], [0.7, "#ee6a4c"], [0.85, "#fcb045"], [1, "#fdf6b2"]];
const HALO = "0 0 3px black, 0 0 3px black";
const NAMED_STATIONS = 60;

let issue = null; // a number in the archive, or null to follow the newest
let point = null; // whose cell's history is open
let layer, marks;

const rounded = (value) => Number(value.toPrecision(2)).toLocaleString("en");
const odds = (log) => (log > -0.5 ? `${Math.round(100 * 10 ** log)}%` : log < -7 ? "under 1 in 10 million" : `1 in ${rounded(10 ** -log)}`);

const decades = (from, to) => Array.from({ length: to - from + 1 }, (_, i) => from + i);

function colourBar(tickvals, ticktext) {
  return {
    tickvals, ticktext, x: 0.995, xanchor: "right", y: 0.02, yanchor: "bottom", len: 0.3, thickness: rem(0.8),
    outlinewidth: 0, bgcolor: `${colour("page")}cc`, tickfont: { color: colour("text") },
  };
}

function forecastTraces() {
  const [zmin, zmax] = layer.scale;
  const text = layer.chance.map((log, cell) => `<b>${odds(log)}</b><br>usually ${odds(layer.usual[cell])}`);
  if (layer.layer === "gain") {
    const ticks = [0.1, 0.3, 1, 3, 10, 30, 100];
    return [cells(layer.grid, layer.values, {
      zmin, zmax, colorscale: GAIN, colorbar: colourBar(ticks.map(Math.log10), ticks.map((tick) => `× ${tick}`)),
      text: layer.values.map((log, cell) => `<b>× ${rounded(10 ** log)}</b><br>${text[cell]}`),
    })];
  }
  const ticks = decades(Math.ceil(zmin), Math.floor(zmax));
  return [cells(layer.grid, layer.values, { zmin, zmax, text, colorscale: HEAT, colorbar: colourBar(ticks, ticks.map(odds)) })];
}

// A cell whose stations cannot all be assessed is never drawn as quiet.
function countTraces() {
  const { grid, active, reliable, unknown } = layer;
  const doubtful = (cell) => unknown[cell] > 0 && active[cell] === 0;
  const text = active.map((count, cell) =>
    `${count} of ${reliable[cell]} reliable stations active` + (unknown[cell] ? `<br>${unknown[cell]} cannot be assessed` : ""));
  const share = active.map((count, cell) => (reliable[cell] && !doubtful(cell) ? count / reliable[cell] : null));
  const width = grid.longitudes.length - 1;
  const labelled = reliable.flatMap((count, cell) => (count ? [cell] : []));
  return [
    cells(grid, share, {
      text, zmin: 0, zmax: 1, xgap: 2, ygap: 2, colorbar: colourBar([0, 0.5, 1], ["none", "half", "all"]),
      colorscale: [[0, "rgba(47,127,158,0.5)"], [0.5, "rgba(190,58,110,0.75)"], [1, "rgba(238,106,76,0.85)"]],
    }),
    cells(grid, active.map((_, cell) => (doubtful(cell) ? 0 : null)), {
      text, showscale: false, xgap: 2, ygap: 2, colorscale: [[0, "rgba(150,160,175,0.6)"], [1, "rgba(150,160,175,0.6)"]],
    }),
    {
      mode: "text", zorder: 1, hoverinfo: "skip", textposition: "bottom left", textfont: { color: "white", size: rem(0.85), weight: 700, shadow: HALO },
      x: labelled.map((cell) => grid.longitudes[(cell % width) + 1] - 0.015),
      y: labelled.map((cell) => grid.latitudes[Math.floor(cell / width) + 1] - 0.015),
      text: labelled.map((cell) => `${active[cell]}/${reliable[cell]}${unknown[cell] ? " ?" : ""}`),
    },
  ];
}

function eventTrace(events, name, fill, line, least = -Infinity) {
  const shown = events.magnitude.flatMap((magnitude, i) => (magnitude >= least ? [i] : []));
  const column = (key) => shown.map((i) => events[key][i]);
  return {
    name, mode: "markers", x: column("longitude"), y: column("latitude"), hovertemplate: "%{text}<extra></extra>",
    marker: {
      size: column("magnitude").map((magnitude) => rem(0.42) * 1.7 ** Math.max(magnitude - 3, -0.5)),
      color: fill, opacity: 1, line: { color: line, width: 1.2 },
    },
    text: shown.map((i) =>
      `<b>${literal(marks.scale)} ${events.magnitude[i].toFixed(1)}</b> ${minute(events.time_ms[i])}` +
      (events.depth_km[i] === null ? "" : `<br>${Math.round(events.depth_km[i])} km deep`)),
  };
}

function stationTrace(stations) {
  const symbol = ({ tone }) => ({ bad: "x", none: "diamond" })[tone] ?? "triangle-up";
  const solid = ({ tone, flagged }) => flagged || tone === "bad";
  return {
    name: "stations", mode: stations.length > NAMED_STATIONS ? "markers" : "markers+text",
    x: stations.map((s) => s.longitude), y: stations.map((s) => s.latitude), customdata: stations.map((s) => s.code),
    text: stations.map((s) => literal(s.code)), textposition: "middle left",
    textfont: { color: colour("text"), size: rem(0.72), shadow: HALO },
    hovertext: stations.map((s) => `<b>${literal(s.code)}</b> ${s.label}${s.flagged ? ", flagged" : ""}`),
    hovertemplate: "%{hovertext}<extra></extra>",
    marker: {
      symbol: stations.map(symbol), size: rem(stations.length > NAMED_STATIONS ? 0.5 : 1), opacity: 1,
      color: stations.map((s) => colour(solid(s) ? s.tone : "page")),
      line: { color: stations.map((s) => colour(solid(s) ? "page" : s.tone)), width: 1.5 },
    },
  };
}

async function showMap() {
  if (layer === undefined || marks === undefined) return;
  const { box, land } = await geography();
  const edge = [[box.west, box.south], [box.east, box.south], [box.east, box.north], [box.west, box.north], [box.west, box.south]];
  const traces = [
    ...(layer === null ? [] : layer.layer === "stations" ? countTraces() : forecastTraces()),
    rings(land, { name: "coast", line: { color: "#9db0c8", width: 1 }, fill: "toself", fillcolor: "rgba(150,175,210,0.11)" }),
    rings([edge], { line: { color: colour("none"), width: 1, dash: "dot" } }),
    rings(marks.alerts.probability, { name: "alerts", line: { color: colour("warn"), width: 2.5 } }),
    rings(marks.alerts.advisory, { name: "advisories", line: { color: colour("accent"), width: 2.5, dash: "8px,5px" } }),
    eventTrace(marks.events, "events", "rgba(255,255,255,0.12)", "rgba(255,255,255,0.9)"),
    eventTrace(marks.followed, "followed", `${colour("good")}bb`, "black", Number(chosen("magnitude"))),
    stationTrace(marks.stations),
    { mode: "markers", x: [point?.longitude], y: [point?.latitude], hoverinfo: "skip", marker: { symbol: "cross-thin-open", size: rem(1.3), color: colour("accent"), line: { width: 2.5 } } },
  ];
  const axes = mapAxes(box, { constrain: "range", ticklabelposition: "inside", automargin: false, showgrid: true, gridcolor: "#13202f" });
  const first = !element("map").data;
  await draw("map", traces, { ...axes, margin: { l: 0, r: 0, t: 0, b: 0 }, dragmode: "pan", hovermode: "closest", hoverdistance: 6 }, { scrollZoom: true });
  if (first) element("map").on("plotly_click", ({ points: [clicked] }) => pick(clicked));
  element("layer-title").textContent =
    layer === null ? "No forecast has been issued. That is not the same as quiet."
    : layer.reliable?.some(Boolean) === false ? "No station is reliable for any cell, so the stations say nothing."
    : layer.title;
}

function showTime() {
  const fixed = chosen("layer") === "stations" || !marks.issues;
  const number = issue ?? marks.issues;
  slider.max = marks.issues;
  slider.value = number;
  slider.disabled = fixed;
  element("earlier").disabled = fixed || number <= 1;
  element("later").disabled = element("now").disabled = issue === null;
  element("issued").textContent = marks.issue ? `issued ${minute(marks.issue.time_ms)}` : "no forecast";
  element("atlas").classList.toggle("past", marks.past);
  element("archived").hidden = element("followed-key").hidden = !marks.past;
  element("archived").textContent = marks.past ? `From the archive, as of ${minute(marks.issue.time_ms)}. ${marks.issue.basis}` : "";
  for (const [kind, areas] of Object.entries(marks.alerts)) element(`${kind}-key`).hidden = !areas.length;
}

function showHistory(history) {
  element("history").hidden = !point;
  if (!point) return;
  element("history-title").textContent = history?.title ?? "";
  if (!history) return nothing("history-chart", "No forecast covers this point");
  const line = (y, name, style) => ({
    x: history.time_ms, y, name, mode: y.length > 1 ? "lines" : "markers", line: { shape: "hv", ...style },
    text: y.map((chance) => odds(Math.log10(chance))), hovertemplate: "%{text}",
  });
  const logs = [...history.chance, ...history.usual].map(Math.log10);
  const range = [Math.floor(logs.reduce((a, b) => Math.min(a, b))), Math.ceil(logs.reduce((a, b) => Math.max(a, b)))];
  const ticks = decades(...range);
  return draw("history-chart", [
    line(history.usual, "usual", { color: colour("muted"), dash: "dot", width: 1.5 }),
    line(history.chance, "forecast", { color: colour("accent"), width: 1.5 }),
  ], {
    showlegend: true, hovermode: "x", uirevision: history.title,
    xaxis: axis({ type: "date" }),
    yaxis: axis({ type: "log", range, tickvals: ticks.map((log) => 10 ** log), ticktext: ticks.map(odds) }),
  });
}

function pick(clicked) {
  if (clicked.data.name === "stations") {
    location.href = `/stations/detail?${new URLSearchParams({ code: clicked.customdata })}`;
    return;
  }
  point = { latitude: clicked.y, longitude: clicked.x };
  refreshHistory();
  showMap();
}

function goTo(number) {
  issue = number === null || number >= marks.issues ? null : Math.max(number, 1);
  refreshAll();
}

function refreshAll() {
  const name = chosen("layer");
  if (name === "stations") issue = null;
  controls.elements.horizons.disabled = name === "stations";
  controls.elements.magnitudes.disabled = name !== "probability";
  refreshLayer();
  refreshMarks();
  refreshHistory();
}

const query = (more) => new URLSearchParams({ horizon: chosen("horizon"), magnitude: chosen("magnitude"), ...(issue && { issue }), ...more });

remember(controls, () => refreshAll());
const refreshLayer = watch(() => `/api/cells?${query({ layer: chosen("layer") })}`, (found) => ((layer = found), showMap()));
const refreshMarks = watch(() => `/api/marks?${query({ layer: chosen("layer") })}`, (found) => ((marks = found), showTime(), showMap()));
const refreshHistory = watch(() => point && `/api/cell?${query(point)}`, showHistory);
refreshAll();

let waiting;
slider.addEventListener("input", () => {
  issue = Number(slider.value);
  waiting ??= setTimeout(() => ((waiting = undefined), goTo(issue)), 150);
});
element("earlier").onclick = () => goTo((issue ?? marks.issues) - 1);
element("later").onclick = () => goTo(issue + 1);
element("now").onclick = () => goTo(null);
element("history-close").onclick = () => ((point = null), refreshHistory(), showMap());
