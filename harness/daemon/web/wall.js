// Every device, with its health and its holder; and the rigs and jobs of a lab.

import { empty, get, link, repeat, table } from "./api.js";
import { fill, h } from "./dom.js";
import { format, live, status } from "./live.js";

/** A device of another rig has no page here. */
function tile({ name }, rig, signal) {
  const [badges, facts, leaving] = [h(".row"), h("p.faint"), new AbortController()];
  const heading = h(".row", null, h("h2.grow", null, name), badges);
  const viewer = { signal: AbortSignal.any([signal, leaving.signal]), path: rig ? `/lab/${rig.id}/${encodeURIComponent(name)}/live.jpg` : undefined };
  const picture = h(".stage.live", null, h("canvas", { width: 16, height: 9 }));
  const element = h(`${rig ? "section" : "a"}.card.stack.tile`, rig ? null : { href: link("device", { name }) }, picture, heading, facts);
  // A lab has more devices than fit on a screen, and each picture costs its rig something.
  let watching;
  const watcher = new IntersectionObserver((changes) => {
    watching?.abort();
    if (!changes.at(-1).isIntersecting) return;
    watching = new AbortController();
    element.firstChild.replaceWith(live(name, AbortSignal.any([viewer.signal, watching.signal]), 480, viewer.path).element);
  });
  watcher.observe(element);
  const update = (health) => {
    fill(badges, status(health));
    facts.textContent = health.holder ? `Held by ${health.holder}` : (health.problem?.replace(/^./, (first) => first.toUpperCase()) ?? format(health));
  };
  return { element, update, remove: () => (leaving.abort(), watcher.disconnect()) };
}

/** Keeps an element's children in step with a list, making each only once. */
function follower(element, keyOf, make) {
  let parts = new Map();
  return (items) => {
    const wanted = new Map(items.map((item) => [keyOf(item), parts.get(keyOf(item)) ?? make(item)]));
    items.forEach((item) => wanted.get(keyOf(item)).update(item));
    parts.forEach((part, key) => wanted.has(key) || part.remove());
    if (String([...wanted.keys()]) !== String([...parts.keys()])) fill(element, [...wanted.values()].map((part) => part.element));
    parts = wanted;
  };
}

function wall(rig, signal) {
  const element = h(".wall");
  return { element, show: follower(element, ({ name }) => name, (health) => tile(health, rig, signal)) };
}

function section(rig, signal) {
  const [{ element, show }, problem] = [wall(rig, signal), h("p.notice.bad")];
  const update = (now) => {
    Object.assign(problem, { textContent: `This rig takes no tests: ${now.problem}`, hidden: !now.problem });
    show(now.devices);
  };
  return { element: h("section.stack", null, h("h1", null, rig.name), problem, element), update, remove: () => show([]) };
}

function jobs(all) {
  const row = ({ id, submitter, suite, finished, failed, running, queues }) => {
    const waiting = queues.reduce((sum, queue) => sum + queue.waiting, 0);
    return h("tr", null, [id, submitter, suite.target, finished, failed, running, waiting].map((cell) => h("td", null, cell)));
  };
  return all.length > 0 && table(["Job", "From", "Tests", "Done", "Failed", "Running", "Waiting"], all.map(row));
}

export async function wallPage(_, signal) {
  const [own, summary, rigs] = [wall(null, signal), h(".stack"), h(".stack")];
  const showRigs = follower(rigs, ({ id }) => id, (rig) => section(rig, signal));
  own.show(await get("/devices"));
  repeat(signal, 1000, async () => own.show(await get("/devices", {}, signal)));

  async function showLab() {
    const lab = await get("/lab", {}, signal);
    fill(summary, lab && jobs(lab.jobs), lab?.rigs.length === 0 && !own.element.firstChild && empty("No rig has joined the lab."));
    showRigs(lab?.rigs ?? []);
  }

  repeat(signal, 1000, showLab, (error) => fill(summary, !error.isOffline && h("p.notice.bad", null, error.message)));
  return [h("h1", null, "Devices"), summary, own.element, rigs];
}
