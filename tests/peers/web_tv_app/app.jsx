// A small TV app made only of Sandstone's stock parts, with no styling or focus handling of its own.
import Alert from "@enact/sandstone/Alert";
import BodyText from "@enact/sandstone/BodyText";
import Button from "@enact/sandstone/Button";
import CheckboxItem from "@enact/sandstone/CheckboxItem";
import ImageItem from "@enact/sandstone/ImageItem";
import Item from "@enact/sandstone/Item";
import { Header, Panel, Panels } from "@enact/sandstone/Panels";
import Scroller from "@enact/sandstone/Scroller";
import SwitchItem from "@enact/sandstone/SwitchItem";
import TabLayout, { Tab } from "@enact/sandstone/TabLayout";
import ThemeDecorator from "@enact/sandstone/ThemeDecorator";
import { VirtualGridList, VirtualList } from "@enact/sandstone/VirtualList";
import ri from "@enact/ui/resolution";
import { useState } from "react";
import { createRoot } from "react-dom/client";

const FILMS = `Amber Coast, Broken Compass, Cold Harvest, Distant Bells, Empty Station, Falling Snow, Golden Hour,
  Hidden Valley, Island Fever, Jade Mountain, Kings Road, Lemon Grove, Morning Tide, Narrow Bridge, Old Friends,
  Purple Dusk, Quiet Town, River Song, Stone Circle, Tall Grass`.split(/,\s+/);
const CHANNELS = `World News, Cinema Classics, Sport Extra, Cartoon Corner, Travel and Food, History Today, Jazz Lounge,
  Science Now, Comedy Club, Weather Watch, Home Shopping, Local Voices, Nature Live, Drama Plus, Motor Racing,
  Opera House`.split(/,\s+/);
const SWITCHES = ["Subtitles", "Autoplay previews", "Quick start", "Energy saving", "Voice guidance"];
const CHECKBOXES = ["Send crash reports", "Show mature titles", "Remember my place"];

/** Hills under a sky, different for each film. */
function picture(index) {
  const colour = (turn, light) => `hsl(${index * 67 + turn} 55% ${light}%)`;
  const hill = (n) =>
    `<circle cx="${(index * 53 + n * 97) % 300}" cy="${190 + n * 25}" r="110" fill="${colour(60 + n * 25, 45 - n * 9)}"/>`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="300" height="200">
    <rect width="300" height="200" fill="${colour(0, 35 + ((index * 17) % 50))}"/>${[0, 1, 2].map(hill).join("")}</svg>`;
  return `data:image/svg+xml;base64,${btoa(svg)}`;
}

const labelled = (Part, label, props) => (
  <Part key={label} data-label={label} {...props}>
    {label}
  </Part>
);

function Library({ open, ask, ...panel }) {
  const film = ({ index, ...rest }) =>
    labelled(ImageItem, FILMS[index], { ...rest, src: picture(index), onClick: () => open(FILMS[index]) });
  const channel = ({ index, ...rest }) =>
    labelled(Item, CHANNELS[index], { ...rest, onClick: () => ask(`Record ${CHANNELS[index]} tonight?`) });
  const tile = { minWidth: ri.scale(640), minHeight: ri.scale(560) };
  return (
    <Panel {...panel}>
      <Header title="Library" noCloseButton />
      <TabLayout>
        <Tab title="Films" icon="movies">
          <VirtualGridList dataSize={FILMS.length} itemRenderer={film} itemSize={tile} />
        </Tab>
        <Tab title="Channels" icon="list">
          <VirtualList dataSize={CHANNELS.length} itemRenderer={channel} itemSize={ri.scale(186)} />
        </Tab>
        <Tab title="Preferences" icon="gear">
          <Scroller>
            {SWITCHES.map((label, n) => labelled(SwitchItem, label, { defaultSelected: n % 2 === 0 }))}
            {CHECKBOXES.map((label) => labelled(CheckboxItem, label))}
            {labelled(Item, "Clear history", { onClick: () => ask("Forget everything that you watched?") })}
          </Scroller>
        </Tab>
      </TabLayout>
    </Panel>
  );
}

function Details({ film, ask, ...panel }) {
  const choice = (Part) => (label) => labelled(Part, label, { onClick: () => ask(`${label}: ${film}?`) });
  return (
    <Panel {...panel}>
      <Header title={film} subtitle="Drama, 104 minutes" noCloseButton />
      <BodyText>A lighthouse keeper finds a map of a town that nobody remembers.</BodyText>
      <div>{["Watch", "Trailer", "Add to favourites"].map(choice(Button))}</div>
      <BodyText />
      {["Cast and crew", "Audio language", "Similar films"].map(choice(Item))}
    </Panel>
  );
}

const App = ThemeDecorator((root) => {
  const [page, setPage] = useState({ index: 0, film: "" });
  const [question, setQuestion] = useState({ open: false, text: "" });
  const ask = (text) => setQuestion({ open: true, text });
  const close = () => setQuestion({ ...question, open: false });
  const buttons = ["Confirm", "Cancel"].map((label) => labelled(Button, label, { onClick: close }));
  return (
    <div {...root}>
      <Panels index={page.index} onBack={() => setPage({ ...page, index: 0 })}>
        <Library open={(film) => setPage({ index: 1, film })} ask={ask} />
        <Details film={page.film} ask={ask} />
      </Panels>
      <Alert type="overlay" open={question.open} onClose={close} buttons={buttons}>
        {question.text}
      </Alert>
    </div>
  );
});

/** The label is null for a button that is only an icon. */
function trueFocus() {
  const element = document.activeElement;
  if (!element.matches(".spottable")) return null;
  const { x, y, width, height } = element.getBoundingClientRect();
  const label = element.dataset.label ?? element.innerText.replace(/[^ -~]/g, "").trim();
  return { label: label || null, region: [x, y, width, height].map(Math.round) };
}

let told;
async function tellTheTruth() {
  const body = JSON.stringify(trueFocus());
  if (body !== told) await fetch("/focus", { method: "POST", body });
  told = body;
  setTimeout(tellTheTruth, 20);
}

createRoot(document.getElementById("root")).render(<App />);
tellTheTruth();
