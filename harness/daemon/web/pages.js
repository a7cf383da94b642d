// The pack's Page Objects, and what they make of a screen.

import { action, choice, empty, get, link, onDevice, request, send, url } from "./api.js";
import { savePicture } from "./cutter.js";
import { fill, h } from "./dom.js";
import { live } from "./live.js";

function card({ name, file, line, methods }, values) {
  const row = ([property, value]) => h("tr", null, h("td.faint.tight", null, property), h("td", null, h("code", null, JSON.stringify(value))));
  return h(
    "section.card.stack",
    null,
    h(".row", null, h("h2", null, name.split(".").pop()), h("span.faint.grow", null, `${file}:${line}`), h(`span.badge.${values ? "good" : ""}`, null, values ? "Visible" : "Not visible")),
    values && h("table", null, Object.entries(values).map(row)),
    values && methods.length > 0 && h("code.faint", null, methods.join(", ")),
  );
}

async function keepScreenshot(device) {
  const name = prompt("A name for this screenshot");
  if (!name) return;
  const bitmap = await createImageBitmap(await (await request(onDevice(device, "/screenshot.png"))).blob());
  const screenshot = `selftest/screenshots/${name.replace(/\.png$/, "")}.png`;
  await savePicture(bitmap, { x: 0, y: 0, width: bitmap.width, height: bitmap.height }, screenshot);
  location.hash = link("pages", { screenshot });
}

export async function pagesPage(query, signal) {
  const [devices, screenshots] = await Promise.all([get("/devices"), get("/pack/screenshots")]);
  if (!devices.length && !screenshots.length) return [h("h1", null, "Page Objects"), empty("There is no device here, and no saved screenshot.")];
  if (!devices.length) query.screenshot ??= screenshots[0];
  const subject = query.screenshot ? { screenshot: query.screenshot } : { device: query.device ?? devices[0].name };
  const list = h(".stack", { "aria-live": "polite" }, empty("Looking…"));

  async function look() {
    const { pages, visible, problems } = await send("/pack/pages", subject);
    const isVisible = ({ name }) => name in visible;
    fill(
      list,
      problems.map(({ name, cause }) => h("p.notice.bad", null, `${name}: ${cause}`)),
      pages.toSorted((one, other) => isVisible(other) - isVisible(one)).map((page) => card(page, visible[page.name])),
      !pages.length && empty("This pack has no Page Objects."),
    );
  }

  look().catch((error) => fill(list, h("p.notice.bad", null, error.message)));
  const options = [
    ...devices.map(({ name }) => [link("pages", { device: name }), `${name}, live`]),
    ...screenshots.map((screenshot) => [link("pages", { screenshot }), screenshot.replace("selftest/screenshots/", "")]),
  ];
  const saved = () => h(".stage", null, h("img", { src: url("/pack/picture", { path: subject.screenshot }), alt: subject.screenshot }));
  return [
    h(
      ".row",
      null,
      h("h1.grow", null, "Page Objects"),
      choice("Screen", options, link("pages", subject), (hash) => (location.hash = hash)),
      subject.device && h("button", { onclick: action(() => keepScreenshot(subject.device)) }, "Keep this screenshot"),
      h("button.main", { onclick: action(look) }, "Look again"),
    ),
    h(".split", { style: { "--side": "480px" } }, subject.device ? live(subject.device, signal).element : saved(), list),
  ];
}
