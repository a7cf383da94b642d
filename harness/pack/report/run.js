// The page of one run, with the tests that need looking at first.

const { results } = JSON.parse(document.getElementById("data").textContent);
const isFine = ({ outcome }) => outcome === "passed" || outcome === "skipped";
const row = (result) =>
  h(
    "tr",
    null,
    h("td", null, verdict(result)),
    h(
      "td",
      null,
      h("a", { href: `${encodeURIComponent(result.evidence)}/report.html` }, result.test),
      result.message && h("p.faint", null, result.message.split("\n")[0].slice(0, 300)),
      result.problems.map((problem) => h("p.faint", null, problem)),
    ),
    h("td", null, places(result)),
    h("td.tight", null, duration(result.duration_secs)),
  );
const totals = [...Map.groupBy(results, ({ outcome }) => outcome)];
document.body.append(
  h("header.bar", null, h("span.brand", null, "Tenfoot"), h("a", { href: "results.json" }, "results.json")),
  h(
    "main.stack",
    null,
    h(".row", null, h("h1", null, count(results.length, "test")), totals.map(([outcome, { length }]) => h(`span.badge.${outcome}`, null, `${length} ${outcome}`))),
    results[0] && h(".row.faint", null, date(results[0].start_time), tags(results[0])),
    h(
      ".card",
      null,
      h("table", null, h("tr", null, ["Result", "Test", "Device", "Time"].map((name) => h("th", null, name))), results.toSorted((one, other) => isFine(one) - isFine(other)).map(row)),
    ),
  ),
);
