// The page's start: the grid of all cameras, or the one that the address names.

import { readCameras } from "./api.js";
import { CameraView } from "./camera.js";
import { byId, fill, make, pause, untilVisible } from "./dom.js";
import { LiveConnection } from "./live.js";
import { Tile } from "./tile.js";

const POLL_MS = 1000;
const TILES_A_PAGE = 16;

let cameras = [];
let tiles = new Map();
const live = new LiveConnection();
const view = new CameraView(show);

const addressOf = ({ pipeline, name }) => `#${new URLSearchParams({ pipeline, camera: name })}`;

function showHealth(words, isGood) {
  fill(byId("health"), words);
  byId("health").className = `badge ${isGood ? "good" : "bad"}`;
}

function showSummary() {
  const down = cameras.filter(({ state }) => state !== "up");
  const troubled = cameras.filter(({ troubles }) => troubles.length > 0);
  const count = (some) => (some.length > 1 ? `${some.length} cameras are` : `${some[0].title} is`);
  if (down.length > 0) showHealth(`${count(down)} down`, false);
  else if (troubled.length > 0) showHealth(`${count(troubled)} in trouble`, false);
  else showHealth("all well", true);
}

function showPages(current) {
  const links = Array.from({ length: Math.ceil(cameras.length / TILES_A_PAGE) }, (_, page) => {
    const own = cameras.slice(page * TILES_A_PAGE, (page + 1) * TILES_A_PAGE);
    const down = own.filter(({ state }) => state !== "up").length;
    const className = page === current ? "button primary" : "button";
    const text = `${page + 1}${down > 0 ? ` (${down} down)` : ""}`;
    return make("a", { href: `#page=${page + 1}`, className }, text);
  });
  fill(byId("pages"), ...(links.length > 1 && current !== null ? links : []));
}

function showTiles(shown, parent) {
  const before = tiles;
  tiles = new Map();
  for (const camera of shown) {
    const address = addressOf(camera);
    const tile = before.get(address) ?? new Tile(address);
    tile.show(camera);
    tiles.set(address, tile);
  }
  for (const [address, tile] of before) if (!tiles.has(address)) tile.close();
  const nodes = [...tiles.values()].map((tile) => tile.node);
  if (nodes.some((node, place) => parent.children[place] !== node)) parent.append(...nodes);
}

function show() {
  const choice = new URLSearchParams(location.hash.slice(1));
  const chosen = cameras.find(
    ({ pipeline, name }) => pipeline === choice.get("pipeline") && name === choice.get("camera"),
  );
  const page = Math.max(Number.parseInt(choice.get("page"), 10) || 1, 1) - 1;
  const shown = cameras.slice(page * TILES_A_PAGE, (page + 1) * TILES_A_PAGE);
  view.show(chosen);
  showTiles(chosen ? [chosen] : shown, byId(chosen ? "live" : "grid"));
  showPages(chosen ? null : page);
  byId("grid").style.setProperty("--columns", Math.ceil(Math.sqrt(shown.length)));
  byId("back").hidden = byId("chosen").hidden = !chosen;
  byId("chosen").textContent = chosen?.title ?? "";
  byId("to-tuning").search = chosen ? new URLSearchParams({ pipeline: chosen.pipeline }) : "";
  document.title = chosen ? `${chosen.title} · edgepipe` : "edgepipe";
  const isWatched = !document.hidden && !view.isPlayingFootage;
  for (const tile of tiles.values()) tile.isWatched = isWatched;
  live.follow([...tiles.values()].filter((tile) => tile.wantsVideo));
}

function showTrouble(text) {
  fill(byId("trouble"), text);
  byId("trouble").hidden = !text;
}

async function refresh() {
  try {
    const site = await readCameras();
    cameras = site.cameras;
    view.clockOffset = Date.parse(site.date) - Date.now();
    showSummary();
    showTrouble(site.reload_error && `The last reload failed: ${site.reload_error}`);
    document.body.classList.remove("offline");
  } catch (error) {
    showHealth("offline", false);
    showTrouble(`${error.message}; trying again`);
    document.body.classList.add("offline");
  }
  show();
}

addEventListener("hashchange", show);
document.addEventListener("visibilitychange", show);

for (;;) {
  await refresh();
  await pause(POLL_MS);
  await untilVisible();
}
