// Requests to the daemon, and what a page says when they fail.

import { fill, h } from "./dom.js";

const RETRY_MS = 1000;
export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
export const onDevice = (name, path = "") => `/devices/${encodeURIComponent(name)}${path}`;

export function url(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  return `/api/v1${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export async function request(path, { query, method, body, signal } = {}) {
  let response;
  try {
    response = await fetch(url(path, query), { method, body: body && JSON.stringify(body), signal });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    document.getElementById("offline").hidden = false;
    throw Object.assign(new Error("The daemon does not answer."), { isOffline: true });
  }
  document.getElementById("offline").hidden = true;
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(error), { status: response.status });
}

export const get = async (path, query, signal) => (await request(path, { query, signal })).json();
export const send = async (path, body, method = "POST") => (await request(path, { method, body })).json();

/** Repeats until the page is left, with longer pauses after a failure and none of it in a hidden tab. */
export async function repeat(signal, pauseMs, step, onFailure = () => {}) {
  while (!signal.aborted) {
    try {
      if (!document.hidden) await step();
      await sleep(document.hidden ? RETRY_MS : pauseMs);
    } catch (error) {
      if (!signal.aborted) onFailure(error);
      await sleep(RETRY_MS);
    }
  }
}

let toastTimer;
export function toast(text, tone = "good") {
  const element = Object.assign(document.getElementById("toast"), { textContent: text, className: tone, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), tone === "good" ? 3000 : 8000);
}

/** An event handler whose failure is shown. */
export const action = (work) => async (event) => {
  event?.preventDefault();
  try {
    await work(event);
  } catch (error) {
    toast(error.message, "bad");
  }
};

export function snippet(code) {
  const text = h("pre.grow", null, code);
  // Only a secure page has a clipboard, and a rig on the network is not one.
  const copy = () => (getSelection().selectAllChildren(text), document.execCommand("copy") && toast("Copied"));
  return h(".row.snippet", null, text, h("button", { onclick: copy }, "Copy"));
}

export function download(name, text) {
  return h("a.button", { href: URL.createObjectURL(new Blob([text], { type: "text/plain" })), download: name }, "Download");
}

/** A list to pick from. Each option is a value, or a value and its name. */
export function choice(label, options, value, onChoose) {
  const option = ([key, name = key]) => h("option", { value: key, selected: key === value }, name);
  const select = h("select", { name: label, onchange: () => onChoose(select.value) }, options.map((one) => option([one].flat())));
  return h("label", null, h("span", null, label), select);
}

export const link = (page, query) => `#/${page}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`;
export const empty = (...text) => h("p.card.empty", null, text);

export function table(headings, rows) {
  return h(".card", null, fill(h("table"), h("tr", null, headings.map((name) => h("th", null, name))), rows));
}
