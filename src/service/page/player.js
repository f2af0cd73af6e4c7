import { make } from "./dom.js";

// An iPhone has only the first.
const Source = window.ManagedMediaSource ?? window.MediaSource;
const KEPT_SECONDS = 30;

/** What an MP4's header says that its fragments hold. */
function contentOf(header) {
  const text = String.fromCharCode(...header);
  const settings = (box) => header.subarray(text.indexOf(box) + 5);
  const hex = (byte) => byte.toString(16).padStart(2, "0");
  const isH264 = text.includes("avcC");
  const video = isH264
    ? `avc1.${[...settings("avcC").subarray(0, 3)].map(hex).join("")}`
    : `hvc1.${(settings("hvcC")[0] & 31) === 2 ? "2.4" : "1.6"}.L${settings("hvcC")[11]}.B0`;
  const hasSound = text.includes("mp4a");
  const type = `video/mp4; codecs="${video}${hasSound ? ", mp4a.40.2" : ""}"`;
  return { name: isH264 ? "H.264" : "H.265", type, hasSound };
}

/** The browser's own player, fed with fragments of MP4. */
export class Player {
  video = make("video", { muted: true, playsInline: true, disableRemotePlayback: true });
  hasSound = false;

  /** Called whenever it has taken more. */
  onAppended = () => {};

  #source = null;
  #buffer = null;
  #waiting = [];

  /** Where what it has ends, in the video's seconds. */
  get end() {
    const { buffered } = this.video;
    return buffered.length > 0 ? buffered.end(buffered.length - 1) : 0;
  }

  get backlog() {
    return this.#waiting.length;
  }

  reset() {
    URL.revokeObjectURL(this.video.src);
    this.video.removeAttribute("src");
    this.video.load();
    [this.#source, this.#buffer, this.#waiting] = [null, null, []];
  }

  /** Returns the codec's name if this browser cannot play it. */
  addHeader(bytes) {
    const { name, type, hasSound } = contentOf(bytes);
    if (!Source?.isTypeSupported(type)) return name;
    this.hasSound = hasSound;
    if (!this.#source) {
      this.#source = new Source();
      this.#source.addEventListener("sourceopen", () => this.#goOn(), { once: true });
      this.video.src = URL.createObjectURL(this.#source);
    }
    this.#add(() => {
      this.#buffer?.changeType(type);
      this.#buffer ??= this.#source.addSourceBuffer(type);
      this.#buffer.onupdateend = () => this.#onUpdate();
      this.#buffer.appendBuffer(bytes);
    });
    return null;
  }

  addFragments(bytes) {
    this.#add(() => this.#buffer.appendBuffer(bytes));
    this.#add(() => {
      const { buffered, currentTime } = this.video;
      if (buffered.length > 0 && currentTime - buffered.start(0) > 2 * KEPT_SECONDS)
        this.#buffer.remove(0, currentTime - KEPT_SECONDS);
    });
  }

  finish() {
    this.#add(() => this.#source.endOfStream());
  }

  /** A browser waits for ever at a hole, however small. */
  skipAnyHole() {
    const { buffered, currentTime, readyState } = this.video;
    if (readyState >= this.video.HAVE_FUTURE_DATA) return;
    for (let i = 0; i < buffered.length; i++) {
      if (buffered.end(i) < currentTime + 0.25) continue;
      if (buffered.start(i) > currentTime) this.video.currentTime = buffered.start(i) + 0.001;
      return;
    }
  }

  #add(work) {
    if (!this.#source) return;
    this.#waiting.push(work);
    this.#goOn();
  }

  #onUpdate() {
    this.#goOn();
    this.onAppended();
  }

  #goOn() {
    while (this.#source?.readyState === "open" && !this.#buffer?.updating && !this.video.error) {
      if (this.#waiting.length === 0) return;
      try {
        this.#waiting.shift()();
      } catch {
        this.video.dispatchEvent(new Event("error"));
        return;
      }
    }
  }
}
