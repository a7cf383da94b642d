// The videos, with what the test did drawn over them, and a timeline that scrubs them all.

const REGION_SECS = 1;
const KEY_SECS = 1.5;

function screen(about) {
  const video = h("video", { src: encodeURIComponent(about.file), preload: "auto" });
  const layer = h(".layer");
  const element = h(".stage", { style: { "aspect-ratio": `${about.width} / ${about.height}` } }, video, layer);
  video.onerror = () => element.replaceWith(h("p.notice.warn", null, `${about.file} is missing, or cannot be played.`));

  function show(time, isPlaying, recent) {
    const wanted = Math.max(0, time - about.time);
    if (!video.seeking && Math.abs(video.currentTime - wanted) > (isPlaying ? 0.3 : 0.001) && !(isPlaying && video.ended)) {
      video.currentTime = wanted;
    }
    // A seek that was under way may have been to another time.
    video.onseeked = () => {
      video.onseeked = null;
      if (!isPlaying && Math.abs(video.currentTime - wanted) > 0.001) video.currentTime = wanted;
    };
    if (!isPlaying) video.pause();
    else if (video.paused && !video.ended) video.play().catch(() => {});
    const own = recent.filter((event) => (event.device ?? about.device) === about.device).map((event) => [event, explain(event)]);
    const lasts = (event, usual) => time - event.time <= (event.duration_secs ?? usual);
    const keys = own.filter(([event, { isKey }]) => isKey && lasts(event, KEY_SECS));
    // What was seen before a key says nothing of the screen after it.
    const sinceKey = own.slice(own.findLastIndex(([event]) => event.event === "key") + 1);
    const regions = sinceKey.filter(([event, { region }]) => region && lasts(event, REGION_SECS)).slice(-6);
    fill(
      layer,
      regions.map(([, { region, tone }]) => box(region, about, tone)),
      h(".keys", null, keys.slice(-5).map(([, { text }]) => h("span", null, text))),
    );
  }

  return { element, show };
}

function drawMarks(canvas, events, start, length) {
  const [style, context] = [getComputedStyle(canvas), canvas.getContext("2d")];
  const marks = new Set();
  for (const event of events) {
    const { isKey, tone } = explain(event);
    marks.add(`${Math.round(((event.time - start) / length) * (canvas.width - 3))} ${isKey ? "accent" : (tone ?? "faint")}`);
  }
  for (const mark of marks) {
    const [x, color] = mark.split(" ");
    context.fillStyle = style.getPropertyValue(`--${color}`);
    context.fillRect(x, color === "accent" ? 4 : 18, 3, 12);
  }
}

function player(record, trace) {
  const [videos, events] = [trace.filter(({ event }) => event === "video"), trace.filter(({ event }) => event !== "video")];
  // A daemon on another host has a clock of its own.
  // The trace of a rig whose clock is wrong has other times than its result.
  const first = trace[0]?.time ?? record.start_time;
  const start = first - record.start_time > record.duration_secs + 30 && record.rig ? first : Math.min(record.start_time, first);
  let length = Math.max(record.duration_secs, (trace.at(-1)?.time ?? start) - start, 0.01);
  const screens = videos.map(screen);
  const list = eventList(events, start, (index) => (setPlaying(false), seek(events[index].time - start, index)));
  const slider = h("input", { type: "range", min: 0, max: length, step: "any", "aria-label": "Time" });
  const [canvas, clock] = [h("canvas", { width: 900, height: 34 }), h("span.tight.faint")];
  const button = h("button.main", { onclick: () => setPlaying(!isPlaying) }, "Play");
  let [now, isPlaying] = [0, false];

  function seek(secs, index = indexAt(events, start + secs)) {
    slider.value = now = Math.min(secs, length);
    clock.textContent = `${duration(now)} of ${duration(length)}`;
    screens.forEach(({ show }) => show(start + now, isPlaying, events.slice(Math.max(0, index - 60), index + 1)));
    list.mark(index);
  }

  function setPlaying(wanted) {
    [isPlaying, button.textContent] = [wanted, wanted ? "Pause" : "Play"];
    const origin = performance.now() / 1000 - (now < length ? now : 0);
    const advance = () => {
      if (!isPlaying) return;
      seek(performance.now() / 1000 - origin);
      if (now >= length) setPlaying(false);
      requestAnimationFrame(advance);
    };
    wanted ? advance() : seek(now);
  }

  slider.oninput = () => {
    now = slider.valueAsNumber;
    setPlaying(false);
  };
  const markAll = () => ((canvas.width += 0), drawMarks(canvas, events, start, length));
  // A test that was killed has no end of its own, and its video may outlast its last event.
  screens.forEach(({ element }, index) => {
    const video = element.firstChild;
    video.ondurationchange = () => {
      if (video.duration === Infinity) return void (video.currentTime = 1e9);
      if (record.outcome !== "unfinished") return;
      slider.max = length = Math.max(length, videos[index].time - start + video.duration);
      markAll();
      seek(length);
    };
  });
  requestAnimationFrame(() => {
    markAll();
    seek(record.outcome === "passed" ? 0 : length);
  });
  const stages = screens.length ? screens.map(({ element }) => element) : h("p.card.empty", null, "This test has no video.");
  const controls = h(".row", null, button, h(".timeline.grow", null, canvas, slider), clock);
  return h("section.split", null, h(".stack", null, stages, controls), list.element);
}
