// What all charts share. Plotly's script is loaded by the page.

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
