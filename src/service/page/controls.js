import { button, make, same } from "./dom.js";
import { FIELDS, isInPixels } from "./fields.js";

const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

/** One key: its name, its field, and what is said of it. */
class Control {
  #field;
  #shown;
  #undo;
  #error = make("p", { className: "error", role: "alert", hidden: true });

  constructor(key, mayChange, actions) {
    this.#field = FIELDS[key.kind](key, actions);
    const filed = key.unit && key.filed !== null ? `${key.filed}${key.unit}` : key.filed;
    this.#undo = button("Undo", () => actions.change(filed), {
      className: "quiet",
      title: `The file has ${key.filed === null ? "none" : JSON.stringify(filed)}`,
    });
    const label = make("label", {}, key.name);
    if (this.#field.input) label.htmlFor = this.#field.input.id = `key-${key.name}`;
    this.node = make(
      "fieldset",
      { name: key.name, disabled: !mayChange || "lock" in key },
      make("div", { className: "title" }, label, this.#undo),
      make("div", { className: "field" }, ...this.#field.nodes),
      this.#error,
      make("p", { className: "faint" }, key.lock ? `${capitalised(key.lock)}.` : key.help),
    );
  }

  /** Touches the field only when the value is news, since somebody may be typing in it. */
  show(key) {
    if (!same(key.value, this.#shown)) this.#field.show(key.value);
    this.#shown = key.value;
    this.#undo.hidden = same(key.value, key.filed);
    this.node.classList.toggle("changed", !this.#undo.hidden);
  }

  /** A refusal also puts the running value back, but for text, which can be mended. */
  report(refusal) {
    this.#error.textContent = refusal;
    this.#error.hidden = !refusal;
    if (refusal && !["text", "textarea"].includes(this.#field.input?.type)) this.#shown = undefined;
  }
}

/** The keys of the chosen source or stage, made from their declarations. */
export class ControlPanel {
  #root;
  #actions;
  #layout;
  #controls = new Map();

  /** `actions` has `change(key, value)` and `draw(key)`. */
  constructor(root, actions) {
    this.#root = root;
    this.#actions = actions;
  }

  show(part, mayChange, longestSide) {
    const declarations = part.keys.map((key) => ({ ...key, value: null }));
    const layout = [
      { ...part, keys: declarations },
      mayChange,
      part.keys.some(isInPixels) && longestSide,
    ];
    if (!same(layout, this.#layout)) this.#build(part, mayChange, longestSide);
    this.#layout = layout;
    for (const key of part.keys) this.#controls.get(key.name).show(key);
  }

  /** What was said of the other keys may no longer hold, and goes. */
  report(keyName, refusal) {
    for (const [name, control] of this.#controls) control.report(name === keyName ? refusal : "");
  }

  #build(part, mayChange, longestSide) {
    const actionsOf = ({ name }) => ({
      change: (value) => this.#actions.change(name, value),
      draw: () => this.#actions.draw(name),
      longestSide,
    });
    this.#controls = new Map(
      part.keys.map((key) => [key.name, new Control(key, mayChange, actionsOf(key))]),
    );
    const kind = make("span", { className: "badge" }, part.type ?? "source");
    const notice =
      "To change these here, give 'http' in the service file a user, a password and " +
      "allow_changes: true.";
    this.#root.replaceChildren(
      make("div", { className: "title" }, make("h2", {}, part.name), kind),
      make("p", { className: "faint" }, part.summary ?? part.uri),
      make("p", { className: "notice", hidden: mayChange || part.keys.length === 0 }, notice),
      ...[...this.#controls.values()].map((control) => control.node),
    );
  }
}
