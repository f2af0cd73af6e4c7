import { make } from "./dom.js";

const percent = (fraction) => `${100 * fraction}%`;

function boxOf({ id, class: name, score, box }) {
  const label = `${name} ${id ? `#${id}` : percent(score).replace(/\.\d+/, "")}`;
  const node = make(
    "div",
    { className: box.y < 0.06 ? "box high" : "box" },
    make("span", {}, label),
  );
  Object.assign(node.style, {
    left: percent(box.x),
    top: percent(box.y),
    width: percent(box.width),
    height: percent(box.height),
  });
  return node;
}

/** A stage's latest objects, over its picture. */
export class Boxes {
  node = make("div", { className: "boxes" });

  show(objects) {
    this.node.replaceChildren(...objects.map(boxOf));
  }
}
