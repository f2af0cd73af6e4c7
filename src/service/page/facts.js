// The cards of figures: sources and outputs, stage times and events.

import { byId, fill, make } from "./dom.js";
import { detailOf } from "./events.js";

const nothing = (text) => make("p", { className: "faint" }, text);
const milliseconds = (value) => `${value.toFixed(value < 10 ? 2 : 1)} ms`;

/** The status has means since the start, in which a change would hardly show. */
function recentMean(now, before, meanName, countName) {
  const count = now[countName] - before?.[countName];
  if (!(count > 0)) return now[meanName];
  return Math.max(0, now[meanName] * now[countName] - before[meanName] * before[countName]) / count;
}

function endpoint(name, status, figures) {
  const tone = { up: "good", down: "bad" }[status.state] ?? "";
  const trouble = status.error ?? status.alarm;
  const cells = Object.entries(figures)
    .filter(([, value]) => value !== undefined)
    .map(([label, value]) => make("div", {}, make("dt", {}, label), make("dd", {}, value)));
  return make(
    "article",
    {},
    make(
      "div",
      { className: "title" },
      make("h3", {}, name),
      make("span", { className: `badge ${tone}` }, status.state),
    ),
    make("p", { className: "faint" }, [status.uri, status.format].filter(Boolean).join(" · ")),
    trouble && make("p", { className: "error" }, trouble),
    make("dl", {}, ...cells),
  );
}

function showEndpoints(now, before) {
  const sources = Object.entries(now.sources).map(([name, source]) =>
    endpoint(name, source, {
      fps: source.fps.toFixed(1),
      latency: milliseconds(
        recentMean(source, before?.sources[name], "mean_latency_ms", "frames_out"),
      ),
      dropped: source.frames_dropped,
      reconnects: source.reconnects,
    }),
  );
  const outputs = Object.entries(now.outputs).map(([name, output]) =>
    endpoint(name, output, {
      frames: output.frames,
      dropped: output.frames_dropped,
      viewers: output.viewers,
      "on disk": output.disk_bytes && `${(output.disk_bytes / 1e6).toFixed(0)} MB`,
    }),
  );
  fill(byId("endpoints"), ...sources, ...outputs);
}

function showTimes(outline, now, before) {
  const times = outline.stages
    .filter(({ name }) => Object.hasOwn(now.stages, name))
    .map(({ name }) => [
      name,
      recentMean(now.stages[name], before?.stages[name], "mean_ms", "frames"),
    ]);
  const max = Math.max(1e-6, ...times.map(([, time]) => time));
  const cells = times.flatMap(([name, time]) => [
    make("span", { title: name }, [name, now.stages[name].provider].filter(Boolean).join(" on ")),
    make("progress", { max, value: time }),
    time > 0
      ? make("span", {}, milliseconds(time))
      : make("span", { className: "faint", title: "Folded into another, or unused" }, "no kernel"),
  ]);
  for (const [name, { alarm }] of Object.entries(now.stages)) {
    if (alarm) cells.push(make("p", { className: "error" }, `${name}: ${alarm}`));
  }
  fill(byId("times"), ...(cells.length > 0 ? cells : [nothing("No stage is running.")]));
}

function showEvents(events) {
  const rows = events.map((line) => {
    const { date, time, stage, event } = line;
    const when = date ? new Date(date).toLocaleTimeString() : `${time.toFixed(1)} s`;
    const detail = detailOf(line);
    return make(
      "p",
      {},
      make("time", { className: "faint", title: date ?? "" }, when),
      make(
        "span",
        {},
        make("b", {}, stage),
        ` ${event} `,
        make("span", { className: "faint" }, detail),
      ),
    );
  });
  fill(byId("events"), ...(rows.length > 0 ? rows.reverse() : [nothing("None yet.")]));
}

/** `now` and `before` are the pipeline's last two statuses. */
export function showFacts(outline, now, before) {
  showEndpoints(now, before);
  showTimes(outline, now, before);
  showEvents(outline.events);
}
