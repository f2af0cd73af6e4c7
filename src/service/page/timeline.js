import { fill, make } from "./dom.js";
import { clockOf, HOUR, MINUTE } from "./times.js";

const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 180, 240, 360, 480].map((minutes) => minutes * MINUTE);
const LABEL_PIXELS = 76;
const DRAG_PIXELS = 5;
const PLACES = 1000;

/** A row for each recording and one for events. A click plays, and a drag marks a stretch. */
export class Timeline {
  #root;
  #rows = make("div");
  #scale = make("div", { className: "scale" });
  #marked = make("div", { className: "marked", hidden: true });
  #head = make("div", { className: "head", hidden: true });
  #hint = make("span", { className: "hint", hidden: true });
  #from = 0;
  #to = HOUR;
  #press = null;

  /** `play` gets a time and the row's output, if it has one; `mark` also whether that is final. */
  constructor(root, { play, mark }) {
    this.#root = root;
    root.append(this.#rows, this.#scale, this.#marked, this.#head, this.#hint);
    root.onpointerdown = (event) => {
      const output = event.target.closest("[data-output]")?.dataset.output;
      this.#press = { x: event.clientX, time: this.#timeAt(event), output, isDrag: false };
      root.setPointerCapture(event.pointerId);
    };
    const stretchTo = (event) => [this.#press.time, this.#timeAt(event)].sort((a, b) => a - b);
    root.onpointermove = (event) => {
      this.#hint.textContent = clockOf(this.#timeAt(event));
      this.#place(this.#hint, this.#timeAt(event));
      if (!this.#press) return;
      this.#press.isDrag ||= Math.abs(event.clientX - this.#press.x) > DRAG_PIXELS;
      if (this.#press.isDrag) mark(...stretchTo(event), this.#press.output, false);
    };
    root.onpointerup = (event) => {
      if (this.#press?.isDrag) mark(...stretchTo(event), this.#press.output, true);
      else if (this.#press) play(this.#press.time, this.#press.output);
      this.#press = null;
    };
    root.onpointercancel = root.onpointerleave = () => {
      this.#press = null;
      this.#hint.hidden = true;
    };
  }

  show(from, to, recordings, events) {
    [this.#from, this.#to] = [from, to];
    const rows = recordings.map(({ output, spans }) => {
      const row = this.#row(output, spans);
      row.dataset.output = output;
      return row;
    });
    fill(this.#rows, ...rows, this.#row("events", events));
    fill(this.#scale, ...this.#labels());
  }

  /** Null takes it away, as it does the next. */
  showPlaying(time) {
    this.#place(this.#head, time ?? -1);
  }

  showMarked(stretch) {
    this.#place(this.#marked, stretch?.from ?? -1, stretch?.to ?? -1);
  }

  #timeAt({ clientX }) {
    const { left, width } = this.#root.getBoundingClientRect();
    const share = Math.min(Math.max((clientX - left) / width, 0), 1);
    return Math.round(this.#from + share * (this.#to - this.#from));
  }

  #shareOf(time) {
    return Math.min(Math.max((time - this.#from) / (this.#to - this.#from), 0), 1);
  }

  #place(node, from, to) {
    node.hidden = (to ?? from) < this.#from || from > this.#to;
    node.style.left = `${100 * this.#shareOf(from)}%`;
    if (to !== undefined) node.style.width = `${100 * (this.#shareOf(to) - this.#shareOf(from))}%`;
    return node;
  }

  /** Of those that would lie on top of each other, one is drawn. */
  #row(name, spans) {
    const bars = new Map();
    for (const { from, to, tone = "" } of spans) {
      if (to < this.#from || from > this.#to) continue;
      const key = [tone, ...[from, to].map((time) => Math.round(PLACES * this.#shareOf(time)))];
      if (!bars.has(`${key}`))
        bars.set(`${key}`, this.#place(make("i", { className: tone }), from, to));
    }
    const track = make("div", { className: "track" }, ...bars.values());
    return make("div", {}, make("span", { className: "faint" }, name), track);
  }

  #labels() {
    const least = ((this.#to - this.#from) * LABEL_PIXELS) / this.#root.clientWidth;
    const step = STEPS.find((each) => each >= least) ?? STEPS.at(-1);
    const labels = [];
    for (let time = Math.ceil(this.#from / MINUTE) * MINUTE; time < this.#to; time += MINUTE) {
      const local = time - new Date(time).getTimezoneOffset() * MINUTE;
      if (local % step === 0 && time < this.#to - 0.8 * least)
        labels.push(this.#place(make("span", {}, clockOf(time, "short")), time));
    }
    return labels;
  }
}
