// One device: its picture, a remote, and a test that is recorded as you go.

import { action, download, get, onDevice, repeat, send, snippet } from "./api.js";
import { cutter } from "./cutter.js";
import { fill, h } from "./dom.js";
import { format, live, status } from "./live.js";

// Each button's label, its key, and the keyboard's key for it.
const BUTTONS = [
  ["Back", "BACK", "Backspace"], ["▲", "UP", "ArrowUp"], ["Home", "HOME", "h"],
  ["◀", "LEFT", "ArrowLeft"], ["OK", "OK", "Enter"], ["▶", "RIGHT", "ArrowRight"],
  ["Menu", "MENU", "m"], ["▼", "DOWN", "ArrowDown"], ["Info", "INFO", "i"],
  ["Rewind", "REWIND", ","], ["Play", "PLAYPAUSE", " "], ["Forward", "FASTFORWARD", "."],
  ["Guide", "EPG", "g"], ["Search", "SEARCH", "s"], ["Exit", "EXIT", "x"],
];
const PAD = ["UP", "DOWN", "LEFT", "RIGHT", "OK"];

function remote(press, signal) {
  const button = ([label, key, shortcut]) => {
    const properties = { type: "button", "aria-label": `KEY_${key}`, title: `KEY_${key} (${shortcut.trim() || "Space"})` };
    // After a click, Enter must be OK and not this button again.
    const onclick = (click) => (click.detail && click.currentTarget.blur(), press(`KEY_${key}`));
    return h(`button.${PAD.includes(key) ? "pad" : ""}`, { ...properties, onclick }, label);
  };
  const other = h("input", { placeholder: "Another key, such as KEY_RED", "aria-label": "Another key" });
  const form = h("form", { onsubmit: action(() => press(other.value.trim())) }, other);
  const element = h("fieldset.remote", { "aria-label": "Remote" }, BUTTONS.map(button), form);

  function onkeydown(event) {
    const isTaken = event.target.closest("input, select") || (event.target.closest("a, button") && ["Enter", " "].includes(event.key));
    const key = /^\d$/.test(event.key) ? event.key : BUTTONS.find(([, , shortcut]) => shortcut === event.key)?.[1];
    if (!key || isTaken || element.disabled || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    press(`KEY_${key}`, event.repeat);
  }

  addEventListener("keydown", onkeydown, { signal });
  return element;
}

function recorder() {
  const [lines, output] = [[], h(".stack")];
  const toggle = h("button", { "aria-pressed": "false", onclick: (click) => (click.detail && toggle.blur(), setRecording(!isRecording())) }, "Record");
  const isRecording = () => toggle.ariaPressed === "true";

  function setRecording(wanted) {
    [toggle.ariaPressed, toggle.textContent] = [String(wanted), wanted ? "Stop" : "Record"];
  }

  function add(line) {
    if (!isRecording()) return;
    lines.push(`    ${line}\n`);
    const code = `import tenfoot\n\n\ndef test_recorded():\n${lines.join("")}`;
    const clear = () => ((lines.length = 0), fill(output));
    fill(output, snippet(code), h(".row", null, download("test_recorded.py", code), h("button", { onclick: clear }, "Clear")));
  }

  const hint = h("p.faint.grow", null, "Your presses, and the images and text that you cut out, become a test.");
  return { add, element: h("section.card.stack", null, h(".row", null, h("h2", null, "Record a test"), hint, toggle), output) };
}

export async function devicePage({ name = "" }, signal) {
  await get(onDevice(name));
  const [viewer, test] = [live(name, signal), recorder()];
  // Keys go in the order in which they were pressed, and a held one does not pile up.
  let [queue, waiting] = [Promise.resolve(), 0];
  const press = (key, isRepeat) => {
    if (isRepeat && waiting) return;
    waiting += 1;
    cut.resume();
    const sendIt = async () => {
      await send(onDevice(name, "/press"), { key, interpress_delay_secs: 0.1 }).finally(() => (waiting -= 1));
      test.add(`tenfoot.press_and_settle(${JSON.stringify(key)})`);
    };
    queue = queue.then(() => action(sendIt)());
  };
  const cut = cutter(name, viewer, test.add, signal);
  const [keys, badges, facts, held] = [remote(press, signal), h(".row"), h("span.faint"), h("p.notice.warn", { hidden: true })];

  repeat(signal, 700, async () => {
    const health = await get(onDevice(name), {}, signal);
    fill(badges, status(health));
    [facts.textContent, keys.disabled, held.hidden] = [format(health), Boolean(health.holder), !health.holder];
    held.textContent = `View only: ${health.holder} has this device.`;
  });
  const help = h("p.faint", null, "Keyboard: arrows, Enter, Backspace, Space, digits, and H, M, I, G, S, X.");
  return [
    h(".row", null, h("h1", null, name), badges, facts),
    h(".split.device", null, h(".stack", null, viewer.element, cut.element, test.element), h(".card.stack", null, held, keys, help)),
  ];
}
