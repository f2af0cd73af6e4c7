import { byId, fill, make } from "./dom.js";
import { clockOf, lengthOf, timeOfTyped, typedOf, withOwnTimes } from "./times.js";

/** The stretch that is marked, and the link that downloads it. */
export class StretchForm {
  /** Its `from` and `to`, or null. */
  marked = null;

  #api;
  #asking = null;

  constructor(onChange) {
    for (const end of ["from", "to"]) {
      byId(end).onchange = () => {
        try {
          // The other end keeps its own time, which may be one that occurs twice.
          this.marked = { ...this.marked, [end]: timeOfTyped(byId(end).value) };
        } catch (error) {
          this.marked = { ...this.marked, [end]: undefined };
          return this.#say("error", error.message);
        }
        onChange();
        this.#describe();
      };
    }
    byId("recording").onchange = () => this.#describe();
  }

  reset(api) {
    [this.#api, this.marked] = [api, null];
    byId("from").value = byId("to").value = "";
    this.#say("faint", "Click the timeline to play. Drag along it to mark a stretch to download.");
  }

  offer(outputs) {
    const chosen = byId("recording").value;
    fill(byId("recording"), ...outputs.map((output) => new Option(output, output)));
    byId("recording").value = outputs.includes(chosen) ? chosen : outputs[0];
    byId("recording").hidden = outputs.length < 2;
    byId("stretch").hidden = byId("stretch-note").hidden = outputs.length === 0;
  }

  mark(from, to, output, isFinal) {
    this.marked = { from, to };
    [byId("from").value, byId("to").value] = [typedOf(from), typedOf(to)];
    if (output) byId("recording").value = output;
    if (isFinal) this.#describe();
  }

  #say(className, ...lines) {
    this.#asking?.abort();
    byId("download").hidden = true;
    fill(
      byId("stretch-note"),
      ...lines.map((line) => make("p", { className }, withOwnTimes(line))),
    );
  }

  async #describe() {
    const { from, to } = this.marked ?? {};
    const output = byId("recording").value;
    if (!from || !to || !output) return;
    if (to <= from) return this.#say("error", "The stretch must end after it begins.");
    this.#say("faint", "Looking through the footage…");
    this.#asking = new AbortController();
    const { signal } = this.#asking;
    try {
      const { start, duration, gaps } = await this.#api.describeExport(output, from, to, signal);
      const lasts = `${lengthOf(duration)} of ${output}, from ${clockOf(start)}`;
      const isWhole = gaps.length === 0;
      const more = gaps.length > 5 ? [`and ${gaps.length - 5} more gaps`] : [];
      this.#say(isWhole ? "faint" : "error", lasts, ...gaps.slice(0, 5), ...more);
      const keys = isWhole ? { output } : { output, gaps: "allow" };
      Object.assign(byId("download"), {
        href: this.#api.stretchUrl("export.mp4", from, to, keys),
        download: "",
        textContent: isWhole ? "Download" : "Download with gaps",
        hidden: false,
      });
    } catch (error) {
      if (!signal.aborted) this.#say("error", error.message);
    }
  }
}
