// The trace's events, in words and as a list that builds only the rows in view.

const ROW_HEIGHT = 48;
const quoted = JSON.stringify;
const toneOf = (isGood) => (isGood ? "good" : "bad");

function explain(event) {
  const { image, result, region, text } = event;
  switch (event.event) {
    case "key":
      return { text: event.action === "press" ? event.key : `${event.key} ${event.action}`, isKey: true };
    case "match":
    case "wait_for_match": {
      const found = event.found ?? result.match;
      const words = `${found ? "Found" : "Did not find"} ${image} (${result.score.toFixed(3)})`;
      return { text: words, tone: toneOf(found), region: result.region };
    }
    case "ocr":
      return { text: `Read ${quoted(text)}`, region };
    case "match_text":
      return { text: `${region ? "Found" : "Did not find"} ${quoted(text)}`, tone: toneOf(region), region };
    case "wait_for_motion":
      return { text: region ? "Saw motion" : "Saw too little motion", tone: toneOf(region), region };
    case "wait_for_transition": {
      const words = { complete: "The screen came to rest", start_timeout: "Nothing moved", stable_timeout: "It kept moving" };
      return { text: words[event.status], tone: toneOf(event.status === "complete") };
    }
    case "wait_until":
      return { text: `${event.satisfied ? "Waited" : "Timed out waiting"} for ${event.condition}`, tone: toneOf(event.satisfied) };
    case "navigate":
      return { text: `${event.action} ${quoted(event.target)}` };
    case "screen":
      return { text: `Screen ${quoted(event.title ?? "")}, focus on ${quoted(event.focus ?? "")}` };
    case "launch":
      return { text: `Launched ${event.app}`, isKey: true };
    case "power":
      return { text: `Power ${event.on ? "on" : "off"}`, isKey: true };
    case "note":
      return { text, isKey: true };
    case "measurement":
      return { text: `Measured ${event.name}: ${Number(event.value.toPrecision(4))}` };
    case "playback": {
      const words = event.kind[0].toUpperCase() + event.kind.slice(1).replace("_", " ");
      const tone = event.kind.endsWith("gap") ? "warn" : event.duration_secs && !event.kind.startsWith("sync") ? "bad" : "";
      return { text: event.duration_secs ? `${words}, for ${duration(event.duration_secs)}` : words, tone };
    }
    case "concealed":
      return { text: "A secret was entered" };
    case "frames_lost":
      return { text: `The card dropped ${count(event.count, "frame")}`, tone: "warn" };
    default: {
      const name = String(event.event).replace("_", " ");
      const detail = event.message ?? event.cause;
      const words = name[0].toUpperCase() + name.slice(1) + (detail ? `: ${detail}` : "");
      return { text: words, tone: name.endsWith("recovered") ? "good" : "warn" };
    }
  }
}

/** A killed test's last line may be cut short. */
function parseTrace(text) {
  const parse = (line) => {
    try {
      return [JSON.parse(line)];
    } catch {
      return [];
    }
  };
  return text.split("\n").flatMap(parse).filter((event) => event?.event).sort((one, other) => one.time - other.time);
}

/** The index of the last event at or before a time. */
function indexAt(events, time) {
  let [low, high] = [0, events.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (events[middle].time <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function eventList(events, start, onChoose) {
  const rows = h("", { style: { height: `${events.length * ROW_HEIGHT}px` } });
  const element = h(".card.events", { tabIndex: 0, role: "listbox", "aria-label": "Events", onscroll: draw, onkeydown }, rows);
  let current = -1;

  function draw() {
    const first = Math.floor(element.scrollTop / ROW_HEIGHT);
    const row = (event, offset) => {
      const [index, { text, tone = "" }] = [first + offset, explain(event)];
      const place = [`${(event.time - start).toFixed(2)} s`, event.source, event.device].filter(Boolean).join(" · ");
      const properties = { role: "option", title: text, tabIndex: -1, style: { top: `${index * ROW_HEIGHT}px` } };
      if (index === current) properties["aria-current"] = "true";
      const choose = () => (element.focus(), onChoose(index));
      return h(`button.event.${tone}`, { ...properties, onclick: choose }, h("span", null, text), h("span.faint", null, place));
    };
    fill(rows, events.slice(first, first + 14).map(row));
  }

  function onkeydown(press) {
    const index = { ArrowDown: current + 1, ArrowUp: current - 1, Home: 0, End: events.length - 1 }[press.key];
    if (index === undefined) return;
    press.preventDefault();
    if (events[index]) onChoose(index);
  }

  function mark(index) {
    if (index === current) return;
    current = index;
    const top = index * ROW_HEIGHT;
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + ROW_HEIGHT - element.clientHeight));
    draw();
  }

  draw();
  return { element, mark };
}
