// Stored results: as a list, by the cause of their failure, and by test over builds.

import { action, choice, empty, get, link, table, url } from "./api.js";
import { count, date, duration, h, places, tags, verdict } from "./dom.js";
import { measurements } from "./measurements.js";

const PAGE = 100;
const MOST_TESTS = 500;
const report = (id, text) => h("a", { href: url(`/results/${id}/report.html`) }, text);

async function list(filter) {
  const { counts, results } = await get("/results", filter);
  if (!results.length) return empty("No results match. They come from ", h("code", null, "tenfoot run"), " in this pack.");
  const row = (result) =>
    h(
      "tr",
      null,
      h("td", null, verdict(result)),
      h("td", null, result.evidence ? report(result.id, result.test) : result.test, result.message && h("p.faint", null, result.message.split("\n")[0].slice(0, 200))),
      h("td", null, h(".row", null, places(result), tags(result))),
      h("td.tight.faint", null, date(result.start_time)),
      h("td.tight", null, duration(result.duration_secs)),
    );
  return [
    h(".row", null, Object.entries(counts).map(([outcome, number]) => h(`span.badge.${outcome}`, null, `${number.toLocaleString()} ${outcome}`))),
    table(["Result", "Test", "Device and tags", "Started", "Time"], results.map(row)),
    results.length === PAGE && h(".row", null, h("a.button", { href: link("results", { ...filter, before: results.at(-1).id }) }, "Older")),
  ];
}

async function causes(filter) {
  const row = ({ cause, failures, tests, latest }) =>
    h(
      "tr",
      null,
      h("td", null, h("a", { href: link("results", { ...filter, cause }) }, cause)),
      h("td.tight", null, failures.toLocaleString()),
      h("td.tight", null, tests),
      h("td.tight", null, report(latest, "Latest")),
    );
  const found = await get("/results/causes", filter);
  return found.length ? table(["Cause", "Failures", "Tests", ""], found.map(row)) : empty("No failures match.");
}

const isFlaky = ({ passed, failed }) => passed > 0 && failed > 0;

function bars(builds) {
  const longest = Math.max(...builds.map(({ mean_secs }) => mean_secs ?? 0), 1e-6);
  const bar = (one) => {
    const tone = isFlaky(one) ? "warn" : one.failed ? "bad" : one.passed ? "good" : "";
    const title = `${one.build || "No build"}: ${one.passed} passed, ${one.failed} failed${one.mean_secs ? `, ${duration(one.mean_secs)}` : ""}`;
    return h(`span.${tone}`, { title, role: "img", "aria-label": title, style: { height: `${(100 * (one.mean_secs ?? longest)) / longest}%` } });
  };
  return h(".builds", null, builds.map(bar));
}

async function history(filter) {
  const flakiness = (builds) => builds.filter(isFlaky).length / builds.length;
  const tests = Object.entries(await get("/results/history", filter)).sort(([, one], [, other]) => flakiness(other) - flakiness(one));
  const row = ([test, builds]) => {
    const [flaky, latest] = [builds.filter(isFlaky).length, builds.findLast(({ mean_secs }) => mean_secs)];
    return h(
      "tr",
      null,
      h("td", null, h("a", { href: link("results", { ...filter, test }) }, test)),
      h("td.tight", null, flaky ? h("span.badge.warn", null, `${flaky} of ${count(builds.length, "build")}`) : h("span.faint", null, "No")),
      h("td", null, bars(builds)),
      h("td.tight", null, latest && duration(latest.mean_secs)),
    );
  };
  if (!tests.length) return empty("No results match.");
  return [
    h("p.faint", null, "A test is flaky on a build where it both passed and failed. Each bar is a build, as tall as the test was slow."),
    table(["Test", "Flaky", "Builds", "Latest time"], tests.slice(0, MOST_TESTS).map(row)),
    tests.length > MOST_TESTS && h("p.faint", null, `These are the first ${MOST_TESTS} of ${tests.length}.`),
  ];
}

const VIEWS = {
  list: ["All", list],
  causes: ["Failures by cause", causes],
  history: ["Tests over builds", history],
  measurements: ["Measurements", measurements],
};

export async function resultsPage({ view, ...filter }) {
  view = Object.hasOwn(VIEWS, view) ? view : "list";
  const [{ builds, tags }, content] = await Promise.all([get("/results/choices"), VIEWS[view][1](filter)]);
  const go = (change) => (location.hash = link("results", { view, ...filter, before: null, ...change }));
  const pick = (label, name, values) => choice(label, [["", "Any"], ...values], filter[name] ?? "", (value) => go({ [name]: value }));
  const search = h("input", { type: "search", name: "test", placeholder: "Test", "aria-label": "Test", value: filter.test ?? "" });
  const tab = ([name, [label]]) => h("button", { name, "aria-pressed": String(name === view), onclick: () => go({ view: name }) }, label);
  return [
    h(".row", null, h("h1.grow", null, "Results"), Object.entries(VIEWS).map(tab)),
    h(
      ".row",
      null,
      h("form", { onsubmit: action(() => go({ test: search.value.trim() })) }, search),
      pick("Build", "build", builds),
      pick("Tag", "tag", tags),
      pick("Outcome", "outcome", ["passed", "failed", "error", "skipped", "unfinished"]),
      filter.cause && h("button", { title: filter.cause, onclick: () => go({ cause: null }) }, "One cause ✕"),
      h("span.grow"),
      h("a", { href: url("/results.csv", filter), download: "results.csv" }, "CSV"),
    ),
    content,
  ];
}
