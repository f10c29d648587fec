import { axis, cells, colour, draw, geography, mapAxes, nothing, rem, remember, rings, watch } from "./charts.js";

const code = new URLSearchParams(location.search).get("code");
const controls = document.getElementById("controls");
const INDEXES = [
  ["c", "C, autocorrelation", "linear"],
  ["v", "V, variance", "log"],
  ["s", "S, skewness", "linear"],
  ["k", "K, kurtosis", "log"],
];
const CHANNEL_COLOURS = ["#7fe0c3", "#c9a6ff"];

function showSeries({ range_ms, posterior, indexes }) {
  const every = indexes.every_days;
  document.getElementById("resolution").textContent =
    every ? `daily means of P, and medians of the indexes${every > 1 ? ` on one day in ${every}` : ""}` : "every window";
  const flags = [0, 1].map((state) => ({
    x: posterior.time_ms, y: posterior.flag.map((flag) => +(flag === state)), name: `flag: state ${state}`,
    mode: "lines", line: { width: 0, shape: "hvh" }, fill: "tozeroy", fillcolor: `${colour(`state-${state}`)}55`, hoverinfo: "skip",
  }));
  const traces = [
    ...flags,
    { x: posterior.time_ms, y: posterior.probability, name: "P(state 1)", mode: "lines", line: { color: colour("text"), width: 2 } },
  ];
  const title = (text) => ({ text, standoff: rem(0.4), font: { size: rem(0.8) } });
  const layout = {
    showlegend: true, hovermode: "x", uirevision: controls.elements.days.value,
    margin: { l: rem(4), r: rem(0.5), t: rem(2), b: rem(2) },
    xaxis: axis({ type: "date", range: range_ms, anchor: "y5" }),
    yaxis: axis({ domain: [0.8, 1], range: [-0.04, 1.04], tickvals: [0, 0.5, 1], title: title("P(state 1)"), fixedrange: true }),
    annotations: posterior.probability.some((p) => p !== null)
      ? []
      : [{ text: "No posterior in this span", xref: "paper", yref: "paper", x: 0.5, y: 0.94, showarrow: false }],
  };
  INDEXES.forEach(([index, text, type], row) => {
    const domain = [0.6 - 0.2 * row, 0.775 - 0.2 * row].map((edge) => Math.max(edge, 0));
    layout[`yaxis${row + 2}`] = axis({ domain, type, title: title(text), nticks: 5, minorloglabels: "complete", fixedrange: true });
    CHANNEL_COLOURS.forEach((color, channel) =>
      traces.push({
        x: indexes.time_ms, y: indexes[`${index}${channel + 1}`], yaxis: `y${row + 2}`, yhoverformat: ".4~g", mode: "lines",
        name: `channel ${channel + 1}`, legendgroup: `${channel}`, showlegend: row === 0, line: { color, width: 1.3 },
      }),
    );
  });
  return draw("series", traces, layout);
}

function outlines(grid, chosen) {
  const width = grid.longitudes.length - 1;
  return chosen.flatMap((on, cell) => {
    const [west, east] = grid.longitudes.slice(cell % width);
    const [south, north] = grid.latitudes.slice(Math.floor(cell / width));
    return on ? [[[west, south], [east, south], [east, north], [west, north], [west, south]]] : [];
  });
}

async function showMaps(test) {
  const { box, land } = await geography();
  for (const name of ["shift", "paper"]) {
    if (!test) {
      nothing(name, "Not tested yet");
      continue;
    }
    const map = test[name];
    const text = map.r_d.map((r_d, cell) =>
      r_d === null ? "" :
      `R<sub>D</sub> ${r_d.toFixed(2)}, D ${map.d[cell].toFixed(2)}<br>${map.events_in_1[cell]} of ${map.events[cell]} events in state 1` +
      (map.active_state[cell] < 0 ? "" : `<br>state ${map.active_state[cell]} is active here`));
    const colorscale = [[0, "#101a2b"], [0.6, "#1d3a5f"], [0.85, "#2f7f9e"], [0.95, "#6fd0b0"], [1, "#f4f1a0"]];
    const colorbar = { thickness: rem(0.7), outlinewidth: 0, tickvals: [0, 0.5, 0.8, 0.95] };
    await draw(name, [
      cells(test.grid, map.r_d, { text, colorscale, colorbar, zmin: 0, zmax: 1 }),
      rings(land, { line: { color: "#aebdd1", width: 1 } }),
      rings(outlines(test.grid, map.reliable ?? []), { line: { color: colour("state-1"), width: 2 } }),
      { x: [test.station[0]], y: [test.station[1]], hoverinfo: "skip", mode: "markers",
        marker: { symbol: "triangle-up", size: rem(0.9), color: "white", line: { color: "black", width: 1.5 } } },
    ], mapAxes(box));
  }
}

const address = (path, more = {}) => `/api/${path}?${new URLSearchParams({ code, ...more })}`;
remember(controls, () => redraw());
const redraw = watch(() => address("series", { days: controls.elements.days.value }), showSeries);
watch(() => address("reliability"), showMaps);
