// Shows the page that the address names.

import { action, sleep } from "./api.js";
import { devicePage } from "./device.js";
import { fill, h } from "./dom.js";
import { imagesPage } from "./images.js";
import { modelsPage } from "./models.js";
import { pagesPage } from "./pages.js";
import { resultsPage } from "./results.js";
import { wallPage } from "./wall.js";

const PAGES = { devices: wallPage, device: devicePage, results: resultsPage, images: imagesPage, pages: pagesPage, models: modelsPage };
const main = document.querySelector("main");
let leaving = new AbortController();

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [name, query] = location.hash.slice(2).split("?");
  const page = Object.hasOwn(PAGES, name) ? name : "devices";
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash.startsWith(`#/${page}`) ? "page" : null;
    if (tab.ariaCurrent) document.title = `${tab.textContent} · Tenfoot`;
  }
  // A list that was used to get here keeps the keyboard's focus.
  const focused = main.contains(document.activeElement) && document.activeElement.name;
  try {
    const content = await PAGES[page](Object.fromEntries(new URLSearchParams(query)), signal);
    if (signal.aborted) return;
    fill(main, h(".stack", null, content));
    (document.getElementsByName(focused)[0] ?? main).focus({ preventScroll: true });
  } catch (error) {
    if (signal.aborted) return;
    fill(main, !error.isOffline && h("p.notice.bad", { role: "alert" }, error.message));
    if (error.isOffline) sleep(1000).then(() => signal.aborted || show());
  }
}

function askForTheToken() {
  leaving.abort();
  const token = h("input.grow", { type: "password", required: true, "aria-label": "Token" });
  const signIn = async () => {
    const response = await fetch("/sign-in", { method: "POST", headers: { Authorization: `Bearer ${token.value.trim()}` } });
    if (!response.ok) throw new Error("That is not this daemon's token.");
    await show();
  };
  const fields = h(".row", null, token, h("button.main", null, "Sign in"));
  fill(main, h("form.card.stack", { onsubmit: action(signIn) }, h("h1", null, "This daemon needs its token"), fields));
  token.focus();
}

addEventListener("hashchange", show);
addEventListener("unauthorized", askForTheToken);
show();
