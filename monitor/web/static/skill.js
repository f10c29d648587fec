import { axis, colour, draw, literal, nothing, rem, watch } from "./charts.js";

const line = (x, y, name, tone, more = {}) => ({ x, y, name, mode: "lines", line: { color: colour(tone), width: 2 }, ...more });
const guide = (x, y) => ({ x, y, mode: "lines", line: { color: colour("muted"), width: 1, dash: "dot" }, hoverinfo: "skip", showlegend: false });
const titled = (text, own = {}) => axis({ title: { text, standoff: rem(0.3) }, ...own });

function showRecords(records, threshold) {
  if (!records.length) return nothing("records", "No station has a scored forecast");
  const tones = ["good", "accent", "warn", "simulated"];
  const traces = records.map(({ station, trusted, time_ms, log_ratio }, rank) =>
    line(time_ms, log_ratio, literal(station), tones[rank % tones.length], {
      yhoverformat: "+.1f", ...(!trusted && { line: { color: colour("none"), width: 1 }, showlegend: false }),
    }));
  return draw("records", traces.reverse(), {
    showlegend: true, xaxis: axis({ type: "date" }),
    shapes: [{ type: "line", xref: "paper", x0: 0, x1: 1, y0: threshold, y1: threshold, line: { color: colour("text"), width: 1, dash: "dash" } }],
  });
}

const CHARTS = {
  running: ({ running }) => [
    [line(running.time, running.over_smoothed, "over the smoothed map", "accent"), line(running.time, running.over_etas, "over ETAS", "good")],
    { xaxis: axis({ type: "date" }) },
  ],
  reliability: ({ reliability: { forecast, observed, cells } }) => {
    if (!observed.some(Boolean)) return null;
    const ends = [forecast[0] / 2, Math.min(forecast.at(-1) * 2, 1)];
    const scale = { type: "log", dtick: 1, exponentformat: "power" };
    const text = cells.map((count) => `${count.toLocaleString("en")} cells`);
    return [
      [guide(ends, ends), line(forecast, observed, "", "accent", { mode: "markers", marker: { size: rem(0.6) }, text })],
      { showlegend: false, xaxis: titled("forecast", scale), yaxis: titled("observed", scale) },
    ];
  },
  molchan: ({ molchan: { published, smoothed } }) => {
    const curve = (found, name, tone) => line(found.alarmed, found.missed, `${name}, area skill ${found.area_skill.toFixed(2)}`, tone);
    return published && [
      [guide([0, 1], [1, 0]), curve(smoothed, "smoothed", "none"), curve(published, "published", "accent")],
      { xaxis: titled("alarmed", { tickformat: ".0%" }), yaxis: titled("missed", { tickformat: ".0%" }) },
    ];
  },
  quantiles: ({ number_test, spatial_test }) => {
    const bars = ({ histogram, forecasts, p_value }, name, tone) => ({
      type: "bar", x: histogram.map((_, tenth) => (tenth + 0.5) / 10), marker: { color: colour(tone) },
      y: histogram.map((count) => count / forecasts),
      name: `${name}, ${p_value === null ? "too few to test" : `p = ${p_value.toPrecision(2)}`}`,
    });
    return number_test.forecasts && [
      [bars(number_test, "number", "accent"), bars(spatial_test, "spatial", "simulated"), guide([0, 1], [0.1, 0.1])],
      { xaxis: titled("quantile"), yaxis: titled("share of weeks", { tickformat: ".0%" }) },
    ];
  },
};

watch(() => "/api/skill", async ({ skill, records, log_threshold }) => {
  await showRecords(records, log_threshold);
  for (const [id, chart] of Object.entries(CHARTS)) {
    const drawn = skill?.forecasts && chart(skill);
    await (drawn ? draw(id, drawn[0], { showlegend: true, ...drawn[1] }) : nothing(id, "Nothing scored yet"));
  }
});
