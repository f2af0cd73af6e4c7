import { button, make, makeSvg, same } from "./dom.js";

const SNAP_TO_EDGE = 0.015;
const SAME_PLACE_PIXELS = 12;

export const isFixed = (key, polygon) => key.fixed?.some((fixed) => same(fixed, polygon));

/** A sliver beside a mask is never meant, so what is near an edge goes to it. */
function snapped(fraction) {
  if (fraction < SNAP_TO_EDGE) return 0;
  return fraction > 1 - SNAP_TO_EDGE ? 1 : Number(fraction.toFixed(3));
}

function shape(tag, points, className) {
  const viewport = { viewBox: "0 0 1 1", preserveAspectRatio: "none" };
  return makeSvg("svg", viewport, makeSvg(tag, { points: points.join(" "), class: className }));
}

const corner = ([x, y], className) =>
  makeSvg("circle", { cx: `${100 * x}%`, cy: `${100 * y}%`, r: 7, class: className });

const isLine = (key) => key?.kind === "line";

/** Shows the polygons or the line of a source or stage over its picture, to draw and move them. */
export class PolygonEditor {
  #change;
  #keys = [];
  #mayChange = false;
  #draft = null;
  #drag = null;
  #sheet = makeSvg("svg", { class: "sheet" });
  #finishButton = button("Done", () => this.#finish(), { className: "primary" });
  #hint = make("span");
  #bar = make(
    "div",
    { className: "drawing-bar", hidden: true },
    this.#hint,
    button("Cancel", () => this.cancel()),
    this.#finishButton,
  );

  node = make("div", { className: "overlay" }, this.#sheet, this.#bar);

  /** `change` takes a key's name and its new polygons. */
  constructor(change) {
    this.#change = change;
    this.#sheet.onclick = (event) => this.#draft && this.#addCorner(event);
    this.#sheet.onpointermove = (event) => this.#drag && this.#moveCorner(event);
    this.#sheet.onpointerup = () => this.#drag && this.#dropCorner();
    this.#sheet.onpointercancel = () => this.cancel();
    document.addEventListener("keydown", (event) => {
      if (!this.#draft || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      event.key === "Enter" ? this.#finish() : this.cancel();
    });
  }

  show(keys, mayChange) {
    const polygonKeys = keys.filter((key) => ["polygons", "line"].includes(key.kind) && !key.lock);
    if (this.#drag || (same(polygonKeys, this.#keys) && mayChange === this.#mayChange)) return;
    this.#keys = structuredClone(polygonKeys);
    this.#mayChange = mayChange;
    this.#draw();
  }

  begin(keyName) {
    const line = isLine(this.#keys.find((key) => key.name === keyName));
    this.#draft = { keyName, line, points: [] };
    this.#hint.textContent = line ? "Click both ends" : "Click each corner";
    this.#finishButton.hidden = line;
    this.#draw();
    this.node.scrollIntoView({ block: "nearest" });
  }

  cancel() {
    this.#draft = this.#drag = null;
    this.#draw();
  }

  #pointAt(event) {
    const { left, top, width, height } = this.#sheet.getBoundingClientRect();
    return [snapped((event.clientX - left) / width), snapped((event.clientY - top) / height)];
  }

  /** A click on the first corner, or a second on the last, closes it. */
  #addCorner(event) {
    const { points } = this.#draft;
    const [x, y] = this.#pointAt(event);
    const { width, height } = this.#sheet.getBoundingClientRect();
    const isHere = (point) =>
      point && Math.hypot((point[0] - x) * width, (point[1] - y) * height) < SAME_PLACE_PIXELS;
    if (isHere(points[0]) || isHere(points.at(-1))) return this.#finish();
    points.push([x, y]);
    this.#draft.line && points.length === 2 ? this.#finish() : this.#draw();
  }

  #finish() {
    const { keyName, line, points } = this.#draft;
    if (points.length < (line ? 2 : 3)) return;
    const key = this.#keys.find((each) => each.name === keyName);
    if (key) {
      key.value = line ? points : [...(key.value ?? []), points];
      this.#change(keyName, structuredClone(key.value));
    }
    this.cancel();
  }

  #moveCorner(event) {
    this.#drag.polygon[this.#drag.index] = this.#pointAt(event);
    this.#draw();
  }

  #dropCorner() {
    const { key } = this.#drag;
    this.#drag = null;
    this.#change(key.name, structuredClone(key.value));
  }

  #handle(key, polygon, index) {
    const handle = corner(polygon[index], "handle");
    handle.onpointerdown = (event) => {
      this.#drag = { key, polygon, index };
      this.#sheet.setPointerCapture(event.pointerId);
    };
    return handle;
  }

  #draw() {
    const [shapes, handles] = [[], []];
    for (const key of this.#keys) {
      for (const polygon of isLine(key) ? [key.value] : (key.value ?? [])) {
        const fixed = isFixed(key, polygon);
        shapes.push(shape("polygon", polygon, fixed ? "fixed" : key.name));
        if (fixed || !this.#mayChange || this.#draft) continue;
        handles.push(...polygon.map((_, index) => this.#handle(key, polygon, index)));
      }
    }
    if (this.#draft) {
      const { keyName, points } = this.#draft;
      shapes.push(shape("polyline", points, keyName), ...points.map((at) => corner(at, "drawn")));
      this.#finishButton.disabled = points.length < 3;
    }
    this.#sheet.replaceChildren(...shapes, ...handles);
    this.#sheet.classList.toggle("drawing", this.#draft !== null);
    this.#sheet.classList.toggle("editable", handles.length > 0);
    this.#bar.hidden = !this.#draft;
  }
}
