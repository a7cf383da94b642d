// What tests have measured, plotted over builds.

import { empty, get, table } from "./api.js";
import { h } from "./dom.js";

const PERCENTILES = { min: "Least", p50: "Median", p90: "90th", p95: "95th", p99: "99th", max: "Most" };
const ROWS = 5;
const figure = (value) => value.toLocaleString([], { maximumSignificantDigits: 4 });
const nameOf = ({ build }) => build || "No build";

/** Round values from at or below `least` to at or above `most`. */
function ticks(least, most) {
  const rough = (most - least || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((times) => times * power >= rough);
  const first = Math.floor(least / step);
  return Array.from({ length: Math.max(Math.ceil(most / step) - first, 1) + 1 }, (_, index) => (first + index) * step);
}

function plot(builds) {
  const marks = ticks(Math.min(0, ...builds.map(({ min }) => min)), Math.max(0, ...builds.map(({ max }) => max)));
  const share = (value) => (100 * (value - marks[0])) / (marks.at(-1) - marks[0]);
  const span = (kind, from, to) => h(`.${kind}`, { style: { bottom: `${share(from)}%`, height: `${share(to) - share(from)}%` } });
  const column = (one) => {
    const title = `${nameOf(one)}: ${Object.entries(PERCENTILES).map(([key, label]) => `${label.toLowerCase()} ${figure(one[key])}`).join(", ")}`;
    const parts = [span("range", one.min, one.max), span("tail", one.p50, one.p95), span("median", one.p50, one.p50)];
    return h(".build", { title, role: "img", "aria-label": title }, parts, h("span.faint", null, nameOf(one)));
  };
  const line = (mark) => h(".tick", { style: { bottom: `${share(mark)}%` } }, h("span.faint", null, figure(mark)));
  return h(".plot", null, marks.map(line), builds.map(column));
}

function card([name, builds]) {
  const row = (one) => h("tr", null, h("td", null, nameOf(one)), ["count", ...Object.keys(PERCENTILES)].map((key) => h("td.tight", null, figure(one[key]))));
  const latest = builds.slice(-ROWS).reverse();
  return h("section.card.stack", null, h("h2", null, name), plot(builds), table(["Latest builds", "Values", ...Object.values(PERCENTILES)], latest.map(row)));
}

export async function measurements(filter) {
  const all = Object.entries(await get("/results/measurements", filter));
  if (!all.length) return empty("No measurements match. They come from ", h("code", null, "tenfoot.measure"), " in a test.");
  return [h("p.faint", null, "The dot is a build's median, the bar reaches its 95th percentile, and the line spans all its values."), all.map(card)];
}
