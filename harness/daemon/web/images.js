// Reference images that tests no longer find, beside their likely replacements.

import { action, empty, get, send, toast, url } from "./api.js";
import { count, h, picture } from "./dom.js";

/** Below this, the box was probably on another screen, and the image is not at fault. */
const LIKELY = 0.6;

function card(broken) {
  const { result, number, image, likeness, firmware, tests } = broken;
  const file = (kind) => url(`/results/${result}/miss-${number}-${kind}.png`);
  const tick = h("input", { type: "checkbox", checked: likeness >= LIKELY });
  const element = h(
    "section.card.stack",
    null,
    h(
      ".row",
      null,
      h("label", null, tick, h("h2", null, image)),
      h(`span.badge.${likeness >= LIKELY ? "good" : "warn"}`, null, `${Math.round(100 * likeness)}% alike in outline`),
      firmware && h("span.badge", null, `firmware=${firmware}`),
      h("span.grow"),
      h("a", { href: url(`/results/${result}/report.html`), title: tests.join("\n") }, `Failed ${count(tests.length, "test")}`),
    ),
    h(".pictures", null, picture("In the pack", file("reference")), picture("Likely replacement", file("new")), picture("The screen", file("frame"))),
  );
  return { broken, tick, element };
}

export async function imagesPage() {
  const cards = (await get("/pack/broken-images")).toSorted((one, other) => other.likeness - one.likeness).map(card);
  if (!cards.length) return [h("h1", null, "Broken images"), empty("None. An image shows here when a test has failed for want of it.")];

  const accept = (forAll) =>
    action(async () => {
      const chosen = cards.filter(({ tick }) => tick.checked).map(({ broken }) => broken);
      // One file can take only one picture, so for all devices the best comes first and alone.
      const distinct = chosen.filter((one, index) => !forAll || chosen.findIndex(({ image }) => image === one.image) === index);
      try {
        for (const { result, number } of distinct) await send("/pack/broken-images", { result, number, for_all: forAll });
        toast(`Wrote ${count(distinct.length, "image")}. Run the tests again.`);
      } finally {
        dispatchEvent(new HashChangeEvent("hashchange"));
      }
    });
  const firmwares = [...new Set(cards.map(({ broken }) => broken.firmware))];
  const forOne = { onclick: accept(false), disabled: firmwares.every((name) => !name), title: "For runs with --tag firmware=NAME" };
  return [
    h(
      ".row",
      null,
      h("h1.grow", null, "Broken images"),
      h("button", forOne, firmwares.length === 1 && firmwares[0] ? `Accept for firmware ${firmwares[0]}` : "Accept for each one's firmware"),
      h("button.main", { onclick: accept(true) }, "Accept for all devices"),
    ),
    h("p.faint", null, "Those whose outline is much the same are ticked. Look at each: accepting a fault makes the tests pass on it."),
    cards.map(({ element }) => element),
  ];
}
