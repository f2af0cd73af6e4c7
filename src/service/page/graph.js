import { button, make, makeSvg, same } from "./dom.js";

const BOX = { width: 136, height: 48 };
const GAP = { x: 32, y: 12 };

const xOf = (column) => column * (BOX.width + GAP.x);
const yOf = (row) => row * (BOX.height + GAP.y);

/** Each node goes to the right of its inputs, and in the first one's row if that is free. */
function layOut({ sources, stages, outputs }) {
  const pictures = new Map();
  const owners = new Map();
  const claim = (columns, firstRow, owner) => {
    let row = firstRow;
    while (columns.some((column) => (owners.get(`${column},${row}`) ?? owner) !== owner)) row++;
    for (const column of columns) owners.set(`${column},${row}`, owner);
    return row;
  };
  const place = (node, kind, caption) => {
    const inputs = (node.inputs ?? []).map((name) => pictures.get(name));
    const column = Math.max(-1, ...inputs.map((input) => input.column)) + 1;
    // A line that passes columns needs a row in which no box hides it.
    const lines = inputs.map((from) => {
      const passed = [...Array(column).keys()].slice(from.column + 1);
      return { from, row: claim(passed, from.row, from) };
    });
    const row = claim([column], inputs[0]?.row ?? 0, node);
    const box = { name: node.name, kind, caption, lines, column, row };
    if (kind !== "output") pictures.set(node.name, box);
    return box;
  };
  const brief = (uri) => (uri.includes("://") ? uri : uri.split("/").at(-1));
  return [
    ...sources.map((source) => place(source, "source", brief(source.uri))),
    ...stages.map((stage) => place(stage, "stage", stage.type === stage.name ? "" : stage.type)),
    ...outputs.map((output) => place(output, "output", brief(output.uri))),
  ];
}

function drawLine({ from, row }, to) {
  const [start, middle, end] = [from.row, row, to.row].map((each) => yOf(each) + BOX.height / 2);
  const bend = (column, y1, y2) => {
    const x = xOf(column) - GAP.x / 2;
    return `C${x} ${y1} ${x} ${y2} ${xOf(column)} ${y2}`;
  };
  const passing =
    to.column > from.column + 1
      ? `${bend(from.column + 1, start, middle)}H${xOf(to.column) - GAP.x}`
      : "";
  const d = `M${xOf(from.column) + BOX.width} ${start}${passing}${bend(to.column, middle, end)}`;
  return makeSvg("path", { d });
}

/** The pipeline, as boxes to choose a picture by. */
export class GraphView {
  #root;
  #choose;
  #shape;
  #nodes = [];

  constructor(root, choose) {
    this.#root = root;
    this.#choose = choose;
  }

  show(outline, status, chosen) {
    const boxes = layOut(outline);
    const shape = boxes.map((box) => [
      box.name,
      box.caption,
      box.lines.map((line) => line.from.name),
    ]);
    if (!same(shape, this.#shape)) this.#draw(boxes);
    this.#shape = shape;
    const parts = [...outline.sources, ...outline.stages];
    boxes.forEach((box, i) => {
      const node = this.#nodes[i];
      const state = status[`${box.kind}s`][box.name]?.state ?? "up";
      node.classList.toggle("down", state !== "up");
      if (box.kind === "output") return;
      if (box.name === chosen && node.getAttribute("aria-pressed") !== "true")
        this.#root.scrollLeft = node.offsetLeft - (this.#root.clientWidth - BOX.width) / 2;
      node.setAttribute("aria-pressed", box.name === chosen);
      const isChanged = parts[i].keys.some((key) => !same(key.value, key.filed));
      node.classList.toggle("changed", isChanged);
    });
  }

  #draw(boxes) {
    this.#nodes = boxes.map((box) => {
      const picture = box.kind === "output" ? box.lines[0].from.name : box.name;
      const node = button(make("b", {}, box.name), () => this.#choose(picture), {
        className: `node ${box.kind}`,
        title: `${box.name}\n${box.caption}`,
      });
      node.append(make("small", {}, box.caption));
      Object.assign(node.style, {
        left: `${xOf(box.column)}px`,
        top: `${yOf(box.row)}px`,
        width: `${BOX.width}px`,
        height: `${BOX.height}px`,
      });
      return node;
    });
    const rows = boxes.flatMap((box) => [box, ...box.lines]).map((each) => each.row);
    const size = {
      width: xOf(Math.max(...boxes.map((box) => box.column))) + BOX.width,
      height: yOf(Math.max(...rows)) + BOX.height,
    };
    const lines = boxes.flatMap((box) => box.lines.map((line) => drawLine(line, box)));
    this.#root.replaceChildren(make("div", {}, makeSvg("svg", size, ...lines), ...this.#nodes));
  }
}
