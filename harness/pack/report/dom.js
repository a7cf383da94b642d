// Elements are built from nodes and strings, never from markup, so that text stays text.

export function h(description, properties, ...children) {
  const [tag, ...classes] = description.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name === "style") Object.entries(value).forEach(([key, text]) => element.style.setProperty(key, text));
    else if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const date = (time) => new Date(time * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

export function duration(secs) {
  return secs < 60 ? `${secs.toFixed(secs < 10 ? 2 : 1)} s` : `${Math.floor(secs / 60)} min ${Math.floor(secs % 60)} s`;
}

export function verdict({ outcome, fault }) {
  const word = { device: "device failed", test: "broken test", rig: "rig fault" }[fault] ?? outcome;
  return h(`span.badge.${outcome}`, null, word);
}

export const places = ({ rig, devices }) => devices.map((device) => (rig ? `${rig}/${device}` : device)).join(", ");

export const tags = (record) => Object.entries(record.tags).map(([name, value]) => h("span.badge", null, `${name}=${value}`));

export const picture = (caption, src) => h("figure", null, h("figcaption", null, caption), h("img", { src, alt: caption }));

/** A box over a picture whose own size is `size`. */
export function box({ x, y, width, height }, size, tone = "") {
  const share = (part, whole) => `${(100 * part) / whole}%`;
  const [left, top] = [share(x, size.width), share(y, size.height)];
  return h(`.box.${tone}`, { style: { left, top, width: share(width, size.width), height: share(height, size.height) } });
}
