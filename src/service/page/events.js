import { lengthOf } from "./times.js";

const TROUBLES = ["down", "failed", "disk_full", "alarm"];
const WORDS = {
  start: "",
  cross: "crossed",
  up: "is up",
  down: "is down",
  disk_full: "has a full disk",
  alarm: "needs attention",
  recovered: "works again",
};

export function detailOf(line) {
  const { duration, error, file, direction, total } = line;
  return [
    line.class,
    error ?? file,
    direction && `${direction}, ${total} in all`,
    duration !== undefined && `after ${duration.toFixed(1)} s`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** The timeline's events, in order. A start and its end make one. */
export function eventsOf(lines) {
  const events = [];
  const started = new Map();
  for (const line of lines) {
    const time = Date.parse(line.date);
    const start = started.get(line.stage);
    if (line.event === "end" && start) {
      Object.assign(start, { to: time, words: lengthOf(line.duration) });
      started.delete(line.stage);
      continue;
    }
    const event = {
      from: time,
      to: time,
      name: line.stage,
      words: WORDS[line.event] ?? line.event,
      detail: detailOf(line),
      clip: line.clip,
      tone: TROUBLES.includes(line.event) ? "bad" : "score" in line ? "seen" : "plain",
    };
    if (line.event === "start") started.set(line.stage, event);
    events.push(event);
  }
  return events;
}
