import { PipelineApi, readStatus } from "./api.js";
import { ChangeQueue } from "./changes.js";
import { ControlPanel } from "./controls.js";
import { byId, fill, pause, same, untilVisible } from "./dom.js";
import { showFacts } from "./facts.js";
import { GraphView } from "./graph.js";
import { PolygonEditor } from "./polygons.js";
import { Viewer } from "./viewer.js";

const POLL_MS = 1000;

// The address holds what is chosen, so that it can be kept and shared.
const choice = new URLSearchParams(location.search);

/** What was last read: a pipeline's `api`, `outline`, `yaml` and `status`. */
let known = null;
let watched = null;
let latestReading = 0;

const changes = new ChangeQueue(refresh);
const viewer = new Viewer(byId("viewer"));
const editor = new PolygonEditor(changeKey);
const graph = new GraphView(byId("graph"), (name) => choose("stage", name));
const controls = new ControlPanel(byId("controls"), {
  change: changeKey,
  draw: (key) => editor.begin(key),
});

function chosenPart() {
  const { sources, stages, last } = known.outline;
  const named = (name) => [...sources, ...stages].find((part) => part.name === name);
  return named(choice.get("stage")) ?? named(last);
}

function choose(what, name) {
  if (what === "pipeline") choice.delete("stage");
  choice.set(what, name);
  history.replaceState(null, "", `?${choice}`);
  what === "pipeline" ? refresh() : showChosen();
}

function changeKey(key, value) {
  const { api } = known;
  const { name } = chosenPart();
  changes.add(JSON.stringify([api.name, name, key]), async () => {
    const refusal = await api.change(name, { [key]: value }).then(
      () => "",
      (error) => error.message.replace(/^the change: /, ""),
    );
    if (chosenPart().name === name) controls.report(key, refusal);
  });
}

function showTrouble(text) {
  fill(byId("trouble"), text ?? "");
  byId("trouble").hidden = !text;
}

function showHealth(word, isGood) {
  document.body.classList.toggle("offline", word === "offline");
  fill(byId("health"), word);
  byId("health").className = `badge ${isGood ? "good" : "bad"}`;
}

function showService(service, name) {
  const list = byId("pipelines");
  fill(list, ...Object.keys(service.pipelines).map((each) => new Option(each, each)));
  if (list.value !== name) list.value = name;
  document.title = `${name} · edgepipe`;
  showHealth(service.healthy ? "healthy" : "degraded", service.healthy);
  fill(byId("device"), `${service.device} · ${service.device_name}`);
  const { state, error: failure } = service.pipelines[name];
  const refusal = service.reloads.error;
  showTrouble(
    failure ? `It is ${state}: ${failure}` : refusal && `The last reload failed: ${refusal}`,
  );
}

function showChosen() {
  const { api, outline, status } = known;
  const part = chosenPart();
  const withheld = outline.withheld.includes(part.inputs?.[0]);
  const subject = [api.name, part.name, part.inputs, withheld];
  if (!same(subject, watched)) {
    editor.cancel();
    viewer.show(api, part, withheld, editor.node);
  }
  watched = subject;
  graph.show(outline, status, part.name);
  const sides = Object.values(status.sources).flatMap(({ width, height }) => [width, height]);
  controls.show(part, outline.allows_changes, Math.max(...sides, 0) || 1920);
  editor.show(part.keys, outline.allows_changes);
}

function describeFile({ saved, edited, keeps_changes }) {
  if (saved && edited) return "Saved. Until edgepipe is reloaded, Undo goes back to the old file.";
  if (saved) return "The file has the values that are running.";
  if (edited) {
    return "The file was edited after it was loaded, so saving this would lose that edit. Reload edgepipe (SIGHUP) to run the file.";
  }
  if (keeps_changes) {
    return "The running values differ from the file. The service keeps them across reloads and restarts. To have them in the file too, save this in its place. It lacks the file's comments.";
  }
  return "The running values differ from the file, and a reload or a restart ends them. To keep them, save this in its place. It lacks the file's comments.";
}

function showFile() {
  const { api, outline, yaml } = known;
  const keys = [...outline.sources, ...outline.stages].flatMap((part) => part.keys);
  byId("unsaved").hidden = outline.saved;
  byId("revert").hidden = outline.edited || keys.every((key) => same(key.value, key.filed));
  Object.assign(byId("download"), { href: api.yamlUrl, download: outline.file });
  fill(byId("file-name"), outline.file);
  fill(byId("file-state"), describeFile(outline));
  fill(byId("yaml"), yaml);
}

async function refresh() {
  const [reading, changesBefore] = [++latestReading, changes.count];
  try {
    const service = await readStatus();
    const names = Object.keys(service.pipelines);
    const name = names.find((each) => each === choice.get("pipeline")) ?? names[0];
    const api = new PipelineApi(name);
    const [outline, yaml] = await Promise.all([api.outline(), api.yaml()]);
    // It would pull a slider back from under the hand that moves it.
    if (reading !== latestReading || changes.isBusy || changes.count !== changesBefore) return;
    const before = known?.api.name === name ? known.status : null;
    known = { api, outline, yaml, status: service.pipelines[name] };
    showService(service, name);
    showChosen();
    showFacts(outline, known.status, before);
    showFile();
  } catch (error) {
    showHealth("offline", false);
    showTrouble(`${error.message}; trying again`);
  }
}

byId("pipelines").onchange = (event) => choose("pipeline", event.target.value);
byId("revert").onclick = () => {
  const { api } = known;
  controls.report();
  changes.add("all", () => api.revert().catch((error) => alert(error.message)));
};

for (;;) {
  await refresh();
  await pause(POLL_MS);
  await untilVisible();
}
