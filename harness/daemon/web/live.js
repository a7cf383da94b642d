// A device's picture as it is now, and its state in words.

import { onDevice, repeat, request, sleep } from "./api.js";
import { h } from "./dom.js";

/** A viewer with a `width` is a small one, which takes a frame a second. */
export function live(name, signal, width, path = onDevice(name, "/live.jpg")) {
  const canvas = h("canvas", { width: 16, height: 9, role: "img", "aria-label": `The screen of ${name}` });
  const state = h("p.state", { role: "status" }, "Connecting…");
  const viewer = { element: h(".stage.live", null, canvas, state), canvas, isFrozen: false, draw };
  const say = (text) => Object.assign(state, { textContent: text, hidden: !text });
  let after;

  function draw(bitmap) {
    Object.assign(canvas, { width: bitmap.width, height: bitmap.height }).getContext("2d").drawImage(bitmap, 0, 0);
    bitmap.close();
  }

  async function step() {
    const response = await request(path, { query: { after: width ? null : after, width }, signal });
    const bitmap = response.status === 200 && (await createImageBitmap(await response.blob()));
    if (bitmap && !viewer.isFrozen) draw(bitmap);
    after = viewer.isFrozen ? null : response.headers.get("tenfoot-time");
    say(response.headers.get("tenfoot-signal") === "false" ? "No signal. The box is off, restarting or unplugged." : "");
    if (viewer.isFrozen) await sleep(200);
  }

  repeat(signal, width ? 1000 : 20, step, (error) => ((after = null), say(error.message)));
  return viewer;
}

export function status({ video, holder, service, waiting }) {
  const [tone, word] = { ok: ["good", "Live"], no_signal: ["warn", "No signal"], failed: ["bad", "Capture failed"] }[video.status] ?? ["", "Starting"];
  const [use, useTone] = holder ? ["In use", "warn"] : service === "out" ? ["Out of service", "bad"] : ["Free", ""];
  const queue = waiting.length > 0 && h("span.badge", { title: waiting.join("\n") }, `${waiting.length} waiting`);
  return [h(`span.badge.${tone}`, null, word), h(`span.badge.${useTone}`, null, use), queue];
}

export function format({ video, tags }) {
  const size = video.size && `${video.size.width}×${video.size.height}`;
  return [size, video.fps && `${Math.round(video.fps)} fps`, video.frames_lost && `${video.frames_lost} frames lost`, ...tags].filter(Boolean).join(" · ");
}
