// A model as screenshots, each to the right of the one that leads to it.

import { h } from "./dom.js";

const [WIDTH, HEIGHT, ACROSS, DOWN, MARGIN] = [168, 116, 228, 130, 16];

function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  return element;
}

/** Each screen starts level with the one that leads to it, so that branches do not cross. */
function layOut(screens) {
  const [children, places] = [Map.groupBy(screens, ({ from }) => from), new Map()];
  const stack = [[screens[0], 0]];
  let row = 0;
  while (stack.length) {
    const [{ id }, depth] = stack.pop();
    places.set(id, { x: MARGIN + depth * ACROSS, y: MARGIN + row * DOWN });
    stack.push(...(children.get(id) ?? []).toReversed().map((child) => [child, depth + 1]));
    row += !children.has(id);
  }
  return places;
}

/** `onChoose` is given the screens from the start to the one that was picked. */
export function graph(screens, pictureOf, onChoose) {
  const [places, byId] = [layOut(screens), new Map(screens.map((screen) => [screen.id, screen]))];
  const extent = (axis, size) => [...places.values()].reduce((most, place) => Math.max(most, place[axis]), 0) + size + MARGIN;
  const [width, height] = [extent("x", WIDTH), extent("y", HEIGHT)];
  const lines = svg("svg", { width, height, "aria-hidden": true });
  const [ways, nodes] = [new Map(), new Map()];

  function connect(from, to, kind) {
    const [start, end] = [places.get(from), places.get(to)];
    const [x, y, endY] = [start.x + WIDTH, start.y + HEIGHT / 2, end.y + HEIGHT / 2];
    return lines.appendChild(svg("path", { class: kind, d: `M${x} ${y}C${x + 45} ${y} ${end.x - 45} ${endY} ${end.x} ${endY}` }));
  }

  function choose(id) {
    const path = [];
    for (let screen = byId.get(id); screen; screen = byId.get(screen.from)) path.unshift(screen);
    const ids = new Set(path.map((screen) => screen.id));
    ways.forEach((line, to) => line.classList.toggle("chosen", ids.has(to)));
    nodes.forEach((node, other) => (node.ariaPressed = String(ids.has(other))));
    onChoose(path);
  }

  for (const { id, name, from, opens } of screens) {
    if (from) ways.set(id, connect(from, id, ""));
    new Set(opens).forEach((to) => byId.get(to).from !== id && connect(id, to, "aside"));
    const { x, y } = places.get(id);
    const properties = { title: name, style: { left: `${x}px`, top: `${y}px` }, onclick: () => choose(id) };
    nodes.set(id, h("button.node", properties, h("img", { src: pictureOf(id), alt: "", loading: "lazy" }), name));
  }
  return h(".card.graph", null, h("", { style: { width: `${width}px`, height: `${height}px` } }, lines, [...nodes.values()]));
}
