// What all charts share. Plotly's script is loaded by the page.

import { fetched, keepDrawn } from "./live.js";

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
export const rem = (count) => count * parseFloat(getComputedStyle(document.documentElement).fontSize);

// Plotly reads tags and `%{...}` in labels, so users' text goes through this.
export const literal = (text) => String(text).replace(/[&<>%]/g, (sign) => `&#${sign.charCodeAt(0)};`);

export const minute = (ms) => new Date(ms).toISOString().slice(0, 16).replace("T", " ");

export const axis = (own = {}) => ({
  gridcolor: colour("line"), linecolor: colour("line"), zeroline: false, automargin: true, ...own,
});

export function draw(element, traces, layout = {}, config = {}) {
  const usual = {
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: getComputedStyle(document.body).fontFamily, size: rem(0.8), color: colour("muted") },
    margin: { l: rem(0.5), r: rem(0.5), t: rem(0.5), b: rem(0.5) },
    hoverlabel: { bgcolor: colour("raised"), bordercolor: colour("line"), font: { color: colour("text"), size: rem(0.9) } },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    showlegend: false,
    uirevision: "kept", // an update leaves the zoom as the reader set it
    xaxis: axis(),
    yaxis: axis(),
  };
  return Plotly.react(element, traces, { ...usual, ...layout }, { responsive: true, displayModeBar: false, ...config });
}

// Closed rings of [longitude, latitude] as one line with breaks.
export function rings(list, style) {
  const points = list.flatMap((ring) => [...ring, [null, null]]);
  return { type: "scatter", mode: "lines", hoverinfo: "skip", x: points.map((p) => p[0]), y: points.map((p) => p[1]), ...style };
}

// One value for each cell of a grid, row by row from the south-west.
export function cells(grid, values, style) {
  const width = grid.longitudes.length - 1;
  const rows = (flat) => grid.latitudes.slice(1).map((_, row) => flat.slice(row * width, (row + 1) * width));
  const { text, ...rest } = style;
  return {
    type: "heatmap", x: grid.longitudes, y: grid.latitudes, z: rows(values), hoverongaps: false,
    ...(text && { text: rows(text), hovertemplate: "%{text}<extra></extra>" }), ...rest,
  };
}

// Axes on which a kilometre is as long eastwards as northwards.
export function mapAxes(box, own = {}) {
  const scaleratio = 1 / Math.cos(((box.south + box.north) / 2) * (Math.PI / 180));
  const shared = { ticksuffix: "°", showgrid: false, constrain: "domain", ...own };
  return {
    xaxis: axis({ range: [box.west, box.east], ...shared }),
    yaxis: axis({ range: [box.south, box.north], scaleanchor: "x", scaleratio, ...shared }),
    plot_bgcolor: colour("sea"),
  };
}

// Says in a chart's place why there is nothing to draw.
export function nothing(element, text) {
  const hidden = { visible: false };
  return draw(element, [], { xaxis: hidden, yaxis: hidden, annotations: [{ text, showarrow: false, font: { size: rem(1) } }] });
}

// Fetches `url()` at every update, and calls `show` when the address or its answer has changed; with no
// address, the answer is null. Returns a function that does so at once. An overtaken answer is dropped.
export function watch(url, show) {
  let last, asked = 0, answered = 0;
  return keepDrawn(async () => {
    const [turn, address] = [++asked, url()];
    const text = address ? await (await fetched(address)).text() : "null";
    if (turn < answered || address + text === last) return;
    [answered, last] = [turn, address + text];
    await show(JSON.parse(text));
  });
}

let outline;
export const geography = async () => (outline ??= await (await fetched("/api/geography")).json());

// A form's choices live in the address, so that a view can be bookmarked for a wall.
export function remember(form, changed) {
  const address = new URL(location);
  for (const input of form.querySelectorAll("input[type=radio]"))
    if (address.searchParams.get(input.name) === input.value) input.checked = true;
  form.addEventListener("change", () => {
    for (const [name, value] of new FormData(form)) address.searchParams.set(name, value);
    history.replaceState(null, "", address);
    changed();
  });
}
