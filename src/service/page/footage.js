import { byId, fill, pause } from "./dom.js";
import { messagesOf, textOf } from "./messages.js";
import { Player } from "./player.js";
import { clockOf, dayOf, HOUR, SECOND, withOwnTimes } from "./times.js";

const AHEAD_SECONDS = 20;
const LONGEST = 24 * HOUR;

/** Plays a recording from some time on, and goes straight on over its gaps. */
export class FootageView {
  /** What is playing: its `api`, `output`, `from`, `to`, and `marks` that tie dates to its time. */
  #playing = null;
  #player = new Player();
  #onTime;

  constructor(onTime) {
    const { video } = this.#player;
    this.#onTime = onTime;
    byId("footage").prepend(video);
    this.#player.onAppended = () => this.#begin();
    video.onwaiting = () => this.#player.skipAnyHole();
    video.ontimeupdate = video.onplay = video.onpause = () => this.#showState();
    video.onended = () => this.#goOn();
    video.onerror = () => this.#say("This browser cannot play this footage. Download it.");
    byId("pause").onclick = video.onclick = () => (video.paused ? video.play() : video.pause());
    byId("earlier").onclick = () => this.#skip(-10 * SECOND);
    byId("later").onclick = () => this.#skip(10 * SECOND);
    byId("speed").onchange = ({ target }) => {
      video.playbackRate = video.defaultPlaybackRate = Number(target.value);
    };
    byId("sound").onclick = () => {
      video.muted = !video.muted;
      this.#showState();
    };
  }

  /** Null unless it is playing. */
  get time() {
    if (!this.#playing) return null;
    const { marks, from, hasBegun } = this.#playing;
    const { currentTime } = this.#player.video;
    const mark = marks.findLast(({ time }) => time <= currentTime) ?? marks[0];
    return hasBegun ? mark.date + (currentTime - mark.time) * SECOND : from;
  }

  /** Without an `end`, it also plays what is recorded meanwhile. */
  async play(api, output, from, end) {
    this.stop();
    const playing = { api, output, from, end, marks: [], attempt: new AbortController() };
    this.#playing = playing;
    this.#say("loading");
    this.#showState();
    try {
      const to = end ?? from + LONGEST;
      await this.#read(playing, await api.openFootage(output, from, to, playing.attempt.signal));
    } catch (error) {
      // One that has been paused for long is hung up on, and asks again when it has run out.
      if (playing === this.#playing && playing.marks.length === 0) this.#say(error.message);
    }
    if (playing === this.#playing) this.#player.finish();
  }

  stop() {
    this.#playing?.attempt.abort();
    this.#playing = null;
    this.#player.reset();
  }

  async #read(playing, response) {
    const player = this.#player;
    for await (const { kind, bytes } of messagesOf(response)) {
      if (playing !== this.#playing) return;
      const unplayable = kind === "header" && player.addHeader(bytes);
      if (unplayable) {
        this.#say(`This browser cannot play ${unplayable}. Mark a stretch, and download it.`);
        return playing.attempt.abort();
      }
      if (kind === "fragments") player.addFragments(bytes);
      if (kind === "note") fill(byId("timeline-note"), textOf(bytes));
      if (kind === "date") {
        const { time, date } = JSON.parse(textOf(bytes));
        playing.marks.push({ time, date: Date.parse(date) });
      }
      const isAhead = () =>
        player.backlog > 8 ||
        (playing.hasBegun && player.end - player.video.currentTime > AHEAD_SECONDS);
      while (playing === this.#playing && isAhead()) await pause(player.backlog > 8 ? 5 : 200);
    }
    playing.isRead = true;
    this.#begin();
  }

  /** The footage comes from the keyframe before the time that is wanted. */
  #begin() {
    const playing = this.#playing;
    const { video, end, backlog } = this.#player;
    if (!playing?.marks.length || end === 0) return;
    if (playing.hasBegun) return this.#player.skipAnyHole();
    const [{ time, date }] = playing.marks;
    const wanted = time + Math.max(playing.from - date, 0) / SECOND;
    if (end <= wanted && !(playing.isRead && backlog === 0)) return;
    playing.hasBegun = true;
    video.currentTime = Math.max(Math.min(wanted, end - 0.05), video.buffered.start(0));
    video.play().catch(() => {});
    this.#say("");
  }

  #goOn() {
    const { api, output, from, end } = this.#playing;
    const reached = this.time;
    if (reached - from > SECOND && !(reached > end - 2 * SECOND))
      this.play(api, output, reached, end);
  }

  #skip(by) {
    this.play(this.#playing.api, this.#playing.output, this.time + by);
  }

  #say(text) {
    fill(byId("footage-note"), withOwnTimes(text));
    byId("footage-note").hidden = !text;
  }

  #showState() {
    const { video, hasSound } = this.#player;
    if (!this.#playing) return;
    fill(byId("pause"), video.paused ? "Play" : "Pause");
    fill(byId("sound"), video.muted ? "Sound on" : "Sound off");
    byId("sound").hidden = !hasSound;
    fill(byId("clock"), `${dayOf(this.time)}, ${clockOf(this.time)}`);
    byId("clock").dateTime = new Date(this.time).toISOString();
    this.#onTime(this.time);
  }
}
