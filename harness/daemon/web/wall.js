// Every device, with its health and its holder.

import { get, link, repeat } from "./api.js";
import { fill, h } from "./dom.js";
import { format, live, status } from "./live.js";

function tile({ name }, signal) {
  const [badges, facts] = [h(".row"), h("p.faint")];
  const heading = h(".row", null, h("h2.grow", null, name), badges);
  const element = h("a.card.stack.tile", { href: link("device", { name }) }, live(name, signal, 480).element, heading, facts);
  const update = (health) => {
    fill(badges, status(health));
    facts.textContent = health.holder ? `Held by ${health.holder}` : format(health);
  };
  return [name, { element, update }];
}

export async function wallPage(_, signal) {
  const tiles = new Map((await get("/devices")).map((health) => tile(health, signal)));
  repeat(signal, 1000, async () => (await get("/devices", {}, signal)).forEach((health) => tiles.get(health.name)?.update(health)));
  return [h("h1", null, "Devices"), h(".wall", null, [...tiles.values()].map(({ element }) => element))];
}
