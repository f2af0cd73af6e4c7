import { PipelineApi } from "./api.js";
import { button, byId, fill, make } from "./dom.js";
import { eventsOf } from "./events.js";
import { FootageView } from "./footage.js";
import { StretchForm } from "./stretch.js";
import { Timeline } from "./timeline.js";
import { clockOf, dayOf, HOUR, MINUTE, SECOND, startOfDay, timeOfTyped } from "./times.js";

const ZOOMS = { Day: 25 * HOUR, Hour: HOUR, "5 min": 5 * MINUTE };
const REREAD_MS = 5 * SECOND;
const LEAD = 2 * SECOND;
const MOST_ROWS = 200;

/** One camera: its live picture or its footage, a day's timeline, and that day's events. */
export class CameraView {
  /** What the service's clock is ahead of this browser's. */
  clockOffset = 0;

  #camera = null;
  #api;
  #onSwitch;
  #zoom = ZOOMS.Day;
  #focus = null;
  #day = { start: null, readAt: 0, recordings: [], events: [] };
  #shown = { from: 0, to: 0 };
  #footage = new FootageView((time) => this.#timeline.showPlaying(time));
  #stretch = new StretchForm(() => this.#draw());
  #timeline = new Timeline(byId("timeline"), {
    play: (time, output) => this.#play(time, output),
    mark: (...stretch) => {
      this.#stretch.mark(...stretch);
      this.#timeline.showMarked(this.#stretch.marked);
    },
  });

  /** `onSwitch` is called when it goes from live video to footage, or back. */
  constructor(onSwitch) {
    this.#onSwitch = onSwitch;
    byId("go-live").onclick = () => {
      this.#footage.stop();
      this.#focus = null;
      onSwitch();
    };
    const half = () => Math.min(this.#zoom, 12 * HOUR) / 2;
    byId("before").onclick = () => this.#lookAt(this.#shown.from - half());
    byId("after").onclick = () => this.#lookAt(this.#shown.to + half());
    byId("go-to").onchange = ({ target }) => target.value && this.#goTo(target.value);
    for (const [name, zoom] of Object.entries(ZOOMS)) {
      const choose = () => {
        this.#zoom = zoom;
        this.#lookAt(this.#footage.time ?? this.#focus);
      };
      byId("zooms").append(button(name, choose));
    }
  }

  get isPlayingFootage() {
    return this.#footage.time !== null;
  }

  get #now() {
    return Date.now() + this.clockOffset;
  }

  /** Without a camera, it is hidden. */
  show(camera) {
    if (camera?.pipeline !== this.#camera?.pipeline || camera?.name !== this.#camera?.name) {
      this.#footage.stop();
      this.#api = camera && new PipelineApi(camera.pipeline);
      this.#stretch.reset(this.#api);
      [this.#focus, this.#day] = [null, { start: null, readAt: 0, recordings: [], events: [] }];
    }
    this.#camera = camera;
    byId("camera").hidden = !camera;
    byId("live").hidden = this.isPlayingFootage;
    byId("footage").hidden = byId("playing").hidden = !this.isPlayingFootage;
    if (camera) this.#lookAt(this.#focus);
  }

  /** Null follows the present. */
  async #lookAt(time) {
    this.#focus = time !== null && time < this.#now ? time : null;
    const start = startOfDay(this.#focus ?? this.#now);
    if (start !== this.#day.start) this.#day = { start, readAt: 0, recordings: [], events: [] };
    const day = this.#day;
    if (Date.now() - day.readAt > (start === startOfDay(this.#now) ? REREAD_MS : MINUTE)) {
      day.readAt = Date.now();
      await this.#read(day);
    }
    if (day === this.#day) this.#draw();
  }

  async #read(day) {
    let notes;
    try {
      const found = await this.#api.timeline(
        this.#camera.name,
        day.start,
        startOfDay(day.start, 1),
      );
      const spanOf = ([from, to]) => ({ from: Date.parse(from), to: Date.parse(to) });
      day.recordings = found.recordings.map((each) => ({ ...each, spans: each.spans.map(spanOf) }));
      day.events = eventsOf(found.events);
      notes = [
        found.recordings.length + found.withheld.length === 0 && "This camera is not recorded.",
        ...found.withheld.map((name) => `'${name}' is withheld: it shows what a mask hides.`),
        found.events_cut && "This day has too many events, so its first are left out.",
      ];
    } catch (error) {
      notes = [error.message];
    }
    if (day !== this.#day) return;
    fill(byId("timeline-note"), notes.filter(Boolean).join(" "));
    this.#stretch.offer(day.recordings.map(({ output }) => output));
  }

  #draw() {
    const { start, recordings, events } = this.#day;
    const end = startOfDay(start, 1);
    const middle = this.#focus ?? Math.ceil(this.#now / MINUTE) * MINUTE - 0.4 * this.#zoom;
    const from = Math.max(Math.min(middle - this.#zoom / 2, end - this.#zoom), start);
    const to = Math.min(from + this.#zoom, end);
    this.#shown = { from, to };
    fill(byId("day"), start === startOfDay(this.#now) ? "Today" : dayOf(start));
    byId("after").disabled = to > this.#now;
    for (const each of byId("zooms").children)
      each.ariaPressed = ZOOMS[each.textContent] === this.#zoom;
    this.#timeline.show(from, to, recordings, events);
    this.#timeline.showPlaying(this.#footage.time ?? this.#now);
    this.#timeline.showMarked(this.#stretch.marked);
    this.#listEvents(events.filter((event) => event.to >= from && event.from <= to));
  }

  #listEvents(events) {
    const rows = events.slice(-MOST_ROWS).map((event) => {
      const { from, name, words, detail, clip, tone } = event;
      const row = button("", () => this.#playEvent(event), { className: `event ${tone}` });
      row.append(
        make("time", { dateTime: new Date(from).toISOString() }, clockOf(from)),
        make("span", {}, make("b", {}, name), ` ${words}`),
        make("span", { className: "faint" }, [detail, clip?.file].filter(Boolean).join(" · ")),
      );
      return row;
    });
    const more = events.length - rows.length;
    const note = more > 0 ? `${more} earlier ones show when you zoom in.` : "None in this time.";
    if (more > 0 || rows.length === 0) rows.unshift(make("p", { className: "faint" }, note));
    fill(byId("events"), ...rows.reverse());
  }

  async #goTo(typed) {
    try {
      const time = timeOfTyped(typed);
      this.#zoom = Math.min(this.#zoom, HOUR);
      await this.#lookAt(time);
      this.#play(time);
    } catch (error) {
      fill(byId("timeline-note"), error.message);
    }
  }

  #playEvent({ from, clip }) {
    const { spans = [] } = this.#day.recordings.find(({ output }) => output === clip?.output) ?? {};
    const end = spans.find(({ to }) => to >= from)?.to;
    const isGrowing = !end || end > this.#now - 2 * REREAD_MS;
    this.#play(from - LEAD, clip?.output, isGrowing ? undefined : end);
    byId("screen").scrollIntoView({ block: "nearest" });
  }

  /** Without an output, it takes a recording that has footage then. */
  #play(time, output, end) {
    const { recordings } = this.#day;
    const has = ({ spans }) => spans.some(({ from, to }) => from <= time + LEAD && time < to);
    const wanted = output ?? (recordings.find(has) ?? recordings[0])?.output;
    if (!wanted) return;
    this.#focus ??= time;
    this.#footage.play(this.#api, wanted, time, end);
    this.#onSwitch();
  }
}
