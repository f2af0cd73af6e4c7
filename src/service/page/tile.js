import { PipelineApi } from "./api.js";
import { fill, make, pause } from "./dom.js";
import { Player } from "./player.js";

const PICTURE_MS = 1000;
const STALE_MS = 10000;
const MOST_FAILURES = 3;

/** One camera, live: as video if it has any that this browser plays, and otherwise as pictures. */
export class Tile {
  isWatched = false;

  #camera;
  #player = new Player();
  #canvas = make("canvas", { width: 0, height: 0 });
  #cover = make("p", { className: "cover" });
  #caption = make("figcaption", { className: "title" });
  #notes = make("div");
  #unplayable = null;
  #failures = 0;
  #cause = "";
  #lastEnd = 0;
  #shownAt = 0;
  #isClosed = false;

  constructor(address) {
    const { video } = this.#player;
    const screen = make("a", { className: "screen", href: address }, video, this.#canvas);
    screen.append(this.#cover);
    this.node = make("figure", { className: "tile" }, screen, this.#caption, this.#notes);
    this.#player.onAppended = () => this.#keepUp();
    video.onerror = () => {
      if (++this.#failures >= MOST_FAILURES) this.#unplayable = "this video";
    };
    video.ontimeupdate = () => {
      if (video.currentTime > 60) this.#failures = 0;
      if (video.readyState >= video.HAVE_CURRENT_DATA) this.#noteShown();
    };
    this.#showPictures();
  }

  get wantsVideo() {
    return this.isWatched && this.#hasVideo;
  }

  /** It changes when the tile needs its video from the start. */
  get wish() {
    return { pipeline: this.#camera.pipeline, output: this.#camera.live, try: this.#failures };
  }

  get #hasVideo() {
    return this.#camera.live !== null && !this.#unplayable;
  }

  show(camera) {
    // A camera that comes back may have another codec.
    if (camera.state !== "up" || camera.live !== this.#camera?.live)
      [this.#unplayable, this.#failures] = [null, 0];
    this.#camera = camera;
    const { title, state, active, troubles } = camera;
    const badge = (text, tone) => make("span", { className: `badge ${tone}` }, text);
    fill(
      this.#caption,
      make("h2", {}, title),
      ...active.map((stage) => badge(stage, "changed")),
      state === "up" ? badge("live", "good") : badge(state, "bad"),
    );
    const notes = troubles.map((text) => make("p", { className: "error" }, text));
    if (this.#unplayable) {
      const text = `This browser cannot play ${this.#unplayable}, so these are still pictures.`;
      notes.push(make("p", { className: "faint" }, text));
    }
    if (!camera.live && camera.picture) {
      const text = "It has no compressed output to play, so these are still pictures.";
      notes.push(make("p", { className: "faint" }, text));
    }
    fill(this.#notes, ...notes);
    this.node.classList.toggle("down", state === "down");
    this.node.firstChild.ariaLabel = title;
    this.#player.video.hidden = !this.#hasVideo;
    this.#canvas.hidden = this.#hasVideo;
    this.#showCover();
  }

  take({ kind, bytes }) {
    if (kind === "header") this.#unplayable = this.#player.addHeader(bytes);
    if (kind === "fragments" && !this.#unplayable) this.#player.addFragments(bytes);
  }

  restart(cause) {
    this.#player.reset();
    [this.#cause, this.#lastEnd, this.#shownAt] = [cause, 0, 0];
    this.#showCover();
  }

  close() {
    this.#isClosed = true;
    this.#player.reset();
    this.node.remove();
  }

  /** A picture that has frozen must not pass for a live one. */
  #showCover() {
    const { state, error } = this.#camera;
    const isFresh = Date.now() - this.#shownAt < STALE_MS;
    if (state === "down") fill(this.#cover, make("b", {}, "Down"), error);
    else fill(this.#cover, state === "up" ? this.#cause || "waiting for a picture" : "connecting");
    this.#cover.hidden = state === "up" && isFresh;
  }

  #noteShown() {
    [this.#shownAt, this.#cause] = [Date.now(), ""];
    this.#showCover();
  }

  /** It stays about one fragment behind. Hurrying is cheaper than a seek, and is not seen. */
  #keepUp() {
    const { video, end } = this.#player;
    if (end === this.#lastEnd) return;
    const fragment = this.#lastEnd > 0 ? Math.min(Math.max(end - this.#lastEnd, 0.5), 4) : 0.5;
    this.#lastEnd = end;
    const lead = end - video.currentTime - fragment;
    if (lead > 0.8) video.currentTime = end - fragment;
    else this.#player.skipAnyHole();
    video.playbackRate = lead > 0.3 && lead <= 0.8 ? 1.1 : 1;
    if (video.paused) video.play().catch(() => {});
  }

  async #showPictures() {
    for (await pause(0); !this.#isClosed; await pause(PICTURE_MS)) {
      const { pipeline, picture, state } = this.#camera;
      if (!this.isWatched || this.#hasVideo || state !== "up") continue;
      try {
        if (!picture) throw new Error("its picture would show what a mask hides");
        const width = Math.max(160, Math.round(this.node.clientWidth * devicePixelRatio));
        const bitmap = await new PipelineApi(pipeline).picture(picture, Math.min(width, 1920));
        Object.assign(this.#canvas, { width: bitmap.width, height: bitmap.height });
        this.#canvas.getContext("2d").drawImage(bitmap, 0, 0);
        bitmap.close();
        this.#noteShown();
      } catch (error) {
        this.#cause = error.message.split(";")[0];
      }
    }
  }
}
