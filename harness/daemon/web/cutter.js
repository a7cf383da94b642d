// A box on the picture, as a Region, as text, or as a reference image.

import { action, onDevice, request, send, snippet, toast } from "./api.js";
import { box, fill, h } from "./dom.js";

const FIELDS = ["x", "y", "width", "height"];
const literal = JSON.stringify;

/** Saves a part of a canvas in the pack. */
export async function savePicture(canvas, { x, y, width, height }, path) {
  const part = h("canvas", { width, height });
  part.getContext("2d").drawImage(canvas, -x, -y);
  const save = (replace) => send("/pack/picture", { path, image: part.toDataURL().split(",")[1], replace }, "PUT");
  await save(false).catch((error) => {
    if (!error.message.endsWith("exists already") || !confirm(`Replace ${path}?`)) throw error;
    return save(true);
  });
  toast(`Saved ${path}`);
}

export function cutter(name, viewer, record, signal) {
  const { canvas, element: stage } = viewer;
  const inputs = FIELDS.map((field) => h("input", { type: "number", min: 0, name: field, onchange: action(takeTyped) }));
  const [file, results] = [h("input.grow", { value: "tests/images/new.png", "aria-label": "File" }), h(".stack")];
  const resumeButton = h("button", { hidden: true, onclick: resume }, "Back to live");
  let [region, outline, origin, frozen] = [];

  /** The live picture is compressed, so a reference is cut from an exact one. */
  function freeze() {
    const fetchIt = async () => viewer.draw(await createImageBitmap(await (await request(onDevice(name, "/screenshot.png"))).blob()));
    [viewer.isFrozen, resumeButton.hidden] = [true, false];
    return (frozen ??= fetchIt());
  }

  function resume() {
    [viewer.isFrozen, resumeButton.hidden, frozen] = [false, true, null];
  }

  function select(wanted) {
    const clamp = (value, least, most) => Math.max(least, Math.min(Math.round(value), most));
    const [x, y] = [clamp(wanted.x, 0, canvas.width - 1), clamp(wanted.y, 0, canvas.height - 1)];
    region = { x, y, width: clamp(wanted.width, 1, canvas.width - x), height: clamp(wanted.height, 1, canvas.height - y) };
    outline?.remove();
    stage.append((outline = box(region, canvas)));
    inputs.forEach((input) => (input.value = region[input.name]));
    fill(results, snippet(`tenfoot.Region(x=${x}, y=${y}, width=${region.width}, height=${region.height})`));
    tools.disabled = false;
  }

  async function takeTyped() {
    if (inputs.some((input) => !input.value)) return;
    select(Object.fromEntries(inputs.map((input) => [input.name, input.valueAsNumber])));
    await freeze();
  }

  function place({ clientX, clientY }) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return [Math.max(0, ((clientX - left) * canvas.width) / width), Math.max(0, ((clientY - top) * canvas.height) / height)];
  }

  stage.classList.add("cuttable");
  stage.onpointerdown = (down) => ((origin = place(down)), stage.setPointerCapture(down.pointerId));
  stage.onpointerup = stage.onpointercancel = () => (origin = null);
  stage.onpointermove = action(async (move) => {
    if (!origin) return;
    const [[x, y], [startX, startY]] = [place(move), origin];
    select({ x: Math.min(x, startX), y: Math.min(y, startY), width: Math.abs(x - startX), height: Math.abs(y - startY) });
    await freeze();
  });
  addEventListener("keydown", ({ key }) => key === "Escape" && resume(), { signal });

  function offer(line) {
    results.append(snippet(line));
    record(line);
  }

  async function read() {
    const { text } = await send(onDevice(name, "/ocr"), { region });
    if (!text) throw new Error("There is no text in that box.");
    offer(`assert tenfoot.wait_until(lambda: tenfoot.ocr(region=tenfoot.Region(${Object.values(region).join(", ")})) == ${literal(text)})`);
  }

  async function save() {
    await freeze();
    const path = file.value.trim();
    await savePicture(canvas, region, path);
    offer(`tenfoot.wait_for_match(${literal(path)})`);
  }

  const buttons = [h("button", { type: "button", onclick: action(read) }, "Read the text"), file, h("button.main", null, "Save as a reference")];
  const tools = h("fieldset.row", { disabled: true, style: { border: 0, padding: 0, margin: 0 } }, buttons);
  const heading = h(".row", null, h("h2", null, "Cut out"), h("p.faint.grow", null, "Drag a box on the picture, or type its place."), resumeButton);
  const fields = h(".row", null, inputs.map((input) => h("label", null, h("span", null, input.name), input)));
  return { resume, element: h("section.card.stack", null, heading, fields, h("form", { onsubmit: action(save) }, tools), results) };
}
