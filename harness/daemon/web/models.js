// A model of the interface: its graph, a test of any path, and its changes from another.

import { action, choice, download, empty, get, link, send, snippet, toast, url } from "./api.js";
import { box, count, fill, h } from "./dom.js";
import { graph } from "./graph.js";

const pictureIn = (model, id) => url("/pack/picture", { path: `${model}/screens/${id}.jpg` });

async function overview(model) {
  const side = h(".card.stack", { "aria-live": "polite" }, h("p.faint", null, "Pick a screen to get a test of the way to it."));
  const onChoose = (path) =>
    action(async () => {
      const { id, name } = path.at(-1);
      const code = await get("/pack/model/test", { path: model, to: name });
      const steps = path.map((screen) => screen.by ?? screen.name).join(" › ");
      const shot = h(".stage", null, h("img", { src: pictureIn(model, id), alt: name }));
      fill(side, h("h2", null, steps), shot, snippet(code), h(".row", null, download("test_path.py", code), h("span.faint", null, "It belongs in tests/.")));
    })();
  const screens = await get("/pack/model", { path: model });
  return h(".split", { style: { "--side": "460px" } }, graph(screens, (id) => pictureIn(model, id), onChoose), side);
}

function shot(caption, model, place, regions) {
  if (!place) return h("span");
  const image = h("img", { src: pictureIn(model, place.screen), alt: caption, loading: "lazy" });
  image.onload = () => image.after(...regions.map((region) => box(region, { width: image.naturalWidth, height: image.naturalHeight }, "bad")));
  return h("figure", null, h("figcaption", null, caption), h(".stage", null, image));
}

async function review(baseline, newer) {
  const { changes, not_reached } = await get("/pack/model/diff", { old: baseline, new: newer });
  const unreached = not_reached.length > 0 && h("p.notice.warn", null, `Not reached, so not compared: ${not_reached.join(", ")}`);
  if (!changes.length) return [unreached, empty("Nothing has changed.")];
  const ticks = changes.map(({ id }) => h("input", { type: "checkbox", value: id }));
  const accept = (chosen) =>
    action(async () => {
      const taken = await send("/pack/model/accept", { old: baseline, new: newer, ids: chosen().map((tick) => tick.value) });
      toast(`Accepted ${count(taken, "change")} into ${baseline}.`);
      dispatchEvent(new HashChangeEvent("hashchange"));
    });
  const card = (change, index) =>
    h(
      "section.card.stack",
      null,
      h(".row", null, h("label", null, ticks[index], h("h2", null, `${change.screen}: ${change.text}`)), h("span.badge", null, change.kind.replace("_", " "))),
      change.path.length > 0 && h("p.faint", null, change.path.join(" › ")),
      h(".stack.pair", null, shot("Before", baseline, change.old, change.regions), shot("After", newer, change.new, change.regions)),
    );
  const buttons = [
    h("button", { onclick: accept(() => ticks) }, "Accept all"),
    h("button.main", { onclick: accept(() => ticks.filter((tick) => tick.checked)) }, "Accept the ticked"),
  ];
  return [h(".row", null, h("p.grow", null, count(changes.length, "change")), buttons), unreached, changes.map(card)];
}

export async function modelsPage(query) {
  const models = await get("/pack/models");
  if (!models.length) return [h("h1", null, "Models"), empty("This pack has none. ", h("code", null, "tenfoot explore --out model"), " makes one.")];
  const { model = models.includes("model") ? "model" : models[0], newer = "" } = query;
  const go = (change) => (location.hash = link("models", { model, newer, ...change }));
  const others = [["", "Nothing"], ...models.filter((other) => other !== model)];
  return [
    h(
      ".row",
      null,
      h("h1.grow", null, "Models"),
      choice("Model", models, model, (chosen) => go({ model: chosen, newer: "" })),
      choice("Compare with", others, newer, (chosen) => go({ newer: chosen })),
    ),
    await (newer ? review(model, newer) : overview(model)),
  ];
}
