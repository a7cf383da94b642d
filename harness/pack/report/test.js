// The page of one test.

function missCard({ number, image, nearest, likeness }) {
  const file = (kind) => `miss-${number}-${kind}.png`;
  const { x, y } = nearest.region;
  const why = nearest.differing_pixels ? `but ${count(nearest.differing_pixels, "pixel")} differ` : "which is too low";
  const frame = h("img", { src: file("frame"), alt: "The frame that was searched", loading: "lazy" });
  frame.onload = () => frame.after(box(nearest.region, { width: frame.naturalWidth, height: frame.naturalHeight }, "bad"));
  return h(
    "section.card.stack",
    null,
    h("h2", null, `${image} was not found`),
    h("p.faint", null, `The nearest place, at ${x},${y}, scores ${nearest.score.toFixed(3)}, ${why}.`),
    h(
      ".pictures",
      null,
      picture("Reference", file("reference")),
      picture("Nearest place", file("nearest")),
      picture("Differing pixels", file("difference")),
      picture(`Likely replacement, ${Math.round(100 * likeness)}% alike in outline`, file("new")),
    ),
    h(".row", null, h("a.button", { href: file("new"), download: image.split("/").pop() }, "Download the new image")),
    h("details", null, h("summary", null, "The exact frame"), h(".stage.shot", null, frame)),
  );
}

function measured([name, values]) {
  const sorted = values.toSorted((one, other) => one - other);
  const figure = (value) => value.toLocaleString([], { maximumSignificantDigits: 4 });
  const words = values.length > 1 ? `${figure(sorted[0])} to ${figure(sorted.at(-1))}, in ${count(values.length, "value")}` : figure(values[0]);
  return h("span.badge", null, `${name}: ${words}`);
}

const { record, trace, screenshots, files, up } = JSON.parse(document.getElementById("data").textContent);
const facts = [date(record.start_time), record.outcome !== "unfinished" && duration(record.duration_secs), places(record)];
document.title = `${record.test} · Tenfoot`;
document.body.append(
  h("header.bar", null, h("span.brand", null, "Tenfoot"), h("a", { href: up }, "All results"), files.map((name) => h("a", { href: name }, name))),
  h(
    "main.stack",
    null,
    h(".row", null, verdict(record), h("h1", null, record.test)),
    h(".row.faint", null, facts.filter(Boolean).join(" · "), tags(record)),
    h(".row", null, Object.entries(record.measurements).map(measured)),
    record.message && h(`pre.notice.${record.outcome}`, null, record.message),
    record.problems.map((problem) => h("p.notice.warn", null, problem)),
    player(record, parseTrace(trace)),
    record.misses.map(missCard),
    screenshots.map((src) => h("section.card.stack", null, h("h2", null, "The screen at the end"), h(".stage.shot", null, h("img", { src, alt: src })))),
    record.details && h("details.card", { open: true }, h("summary", null, "Traceback"), h("pre", null, record.details)),
  ),
);
