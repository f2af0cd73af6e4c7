import { Boxes } from "./boxes.js";
import { make, pause, untilVisible } from "./dom.js";
import { Histogram } from "./histogram.js";

const FRAME_MS = 66;
const RETRY_MS = 500;
const WIDTHS = { least: 160, most: 1920 };

/** One stage's picture. */
class Pane {
  #api;
  #stage;
  #canvas = make("canvas", { width: 640, height: 360 });
  #note = make("p", { className: "note" }, "waiting for a picture");
  #boxes;
  #histogram = new Histogram();

  constructor(api, label, stage, hasObjects = false) {
    this.#api = api;
    this.#stage = stage;
    this.#boxes = hasObjects ? new Boxes() : null;
    this.frame = make("div", { className: "frame" }, this.#canvas, this.#boxes?.node, this.#note);
    const link = make("a", { href: api.pictureUrl(stage), target: "_blank" }, "Full size");
    const caption = make("figcaption", {}, make("b", {}, label), make("span", {}, stage), link);
    this.node = make("figure", { className: "card" }, caption, this.frame, this.#histogram.node);
  }

  /** Returns whether a picture came. */
  async update() {
    try {
      this.#draw(await this.#api.picture(this.#stage, this.#width()));
      this.#boxes?.show(await this.#api.objects(this.#stage));
      this.#note.hidden = true;
    } catch (error) {
      this.#note.textContent = error.message.split(";")[0];
      this.#note.hidden = false;
    }
    return this.#note.hidden;
  }

  #width() {
    const pixels = 16 * Math.ceil((this.node.clientWidth * Math.min(devicePixelRatio, 2)) / 16);
    return Math.min(WIDTHS.most, Math.max(WIDTHS.least, pixels));
  }

  #draw(picture) {
    Object.assign(this.#canvas, { width: picture.width, height: picture.height });
    this.#canvas.getContext("2d").drawImage(picture, 0, 0);
    this.frame.style.setProperty("--aspect", picture.width / picture.height);
    this.#histogram.show(picture);
    picture.close();
  }
}

/** The chosen picture, and beside it the one that it is made from. */
export class Viewer {
  #root;
  #panes = [];

  constructor(root) {
    this.#root = root;
  }

  /**
   * `overlay` goes on the first picture, since polygons are fractions of a stage's input. A mask,
   * whose input is `withheld`, has the same shape after.
   */
  show(api, part, withheld, overlay) {
    this.#panes = [new Pane(api, part.inputs ? "After" : "Source", part.name, part.has_objects)];
    if (part.inputs && !withheld) this.#panes.unshift(new Pane(api, "Before", part.inputs[0]));
    this.#panes[0].frame.append(overlay);
    this.#root.replaceChildren(...this.#panes.map((pane) => pane.node));
    this.#play(this.#panes);
  }

  /** Asks for each frame, so a slow link gets fewer, never older; and together, so for the same. */
  async #play(panes) {
    while (panes === this.#panes) {
      const turn = pause(FRAME_MS);
      const arrivals = await Promise.all(panes.map((pane) => pane.update()));
      await (arrivals.includes(false) ? pause(RETRY_MS) : turn);
      await untilVisible();
    }
  }
}
