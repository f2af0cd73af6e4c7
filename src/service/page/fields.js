// A field for each kind of key. It takes the key's declaration and `actions`, and gives its nodes
// and a function that shows a value.

import { button, make } from "./dom.js";
import { isFixed } from "./polygons.js";

const SLIDER_STEPS = 1000;
const PIXELS_FROM = 4096; // Only a size or a place in pixels has so wide a range.

/** Between a value and a share of the slider. Wide ranges are stretched where values are small. */
function scaleOf({ min, max, step, filed }) {
  const small = filed > 0 && filed < 0.1 ? filed : 1;
  let [warp, unwarp] = [(value) => value, (place) => place];
  if (!step && min > 0 && max / min >= 50) [warp, unwarp] = [Math.log, Math.exp];
  else if (!step && max >= 10 * small)
    [warp, unwarp] = [(value) => Math.asinh(value / small), (place) => small * Math.sinh(place)];
  const span = warp(max) - warp(min);
  return {
    steps: step ? (max - min) / step : SLIDER_STEPS,
    shareOf: (value) => (warp(value) - warp(min)) / span,
    valueAt(share) {
      const exact = unwarp(warp(min) + share * span);
      return Math.min(max, Math.max(min, step ? Math.round(exact) : +exact.toPrecision(3)));
    },
  };
}

export const isInPixels = (key) => key.step && key.max >= PIXELS_FROM;

/** The part of a key's range that its slider has. The box beside it takes the rest. */
function sliderRange(key, longestSide) {
  if (isInPixels(key)) return { ...key, max: longestSide, isSize: true };
  const isSignedAmount = key.min < 0 && key.max < PIXELS_FROM;
  return isSignedAmount ? { ...key, step: 1 } : key;
}

function numberField(key, { change, longestSide }) {
  const { min, max, step, unit } = key;
  const range = sliderRange(key, longestSide);
  const { steps, shareOf, valueAt } = scaleOf(range);
  const slider = make("input", { type: "range", min: 0, max: steps, ariaLabel: key.name });
  const box = make("input", { type: "number", min, max, step: step ?? "any", placeholder: "auto" });
  const send = () => {
    if (box.validity.badInput) return box.reportValidity();
    change(box.value === "" ? null : `${box.valueAsNumber}${unit ?? ""}`);
  };
  slider.oninput = () => {
    box.value = valueAt(slider.valueAsNumber / steps);
    if (!range.isSize) send();
  };
  // Each new size restarts the encoders, and with them the recordings.
  if (range.isSize) slider.onchange = send;
  box.onchange = send;
  return {
    input: box,
    nodes: [slider, box, unit && make("span", { className: "faint" }, unit)],
    show(value) {
      box.value = value ?? "";
      slider.classList.toggle("unset", value === null);
      // Several steps may give one value, and the arrow keys must get through them.
      if (valueAt(slider.valueAsNumber / steps) !== value)
        slider.value = steps * shareOf(value ?? min);
    },
  };
}

const lone = (input, show) => ({ input, nodes: [input], show });

function flagField(_key, { change }) {
  const box = make("input", { type: "checkbox", onchange: () => change(box.checked) });
  return lone(box, (value) => Object.assign(box, { checked: value === true }));
}

function choiceField(key, { change }) {
  const options = key.names.map((name) => new Option(name));
  if (key.optional) options.unshift(new Option("auto", ""));
  const list = make("select", { onchange: () => change(list.value || null) }, ...options);
  return lone(list, (value) => Object.assign(list, { value: value ?? "" }));
}

function colorField(key, { change }) {
  const hexOf = (rgb) => `#${rgb.map((level) => level.toString(16).padStart(2, "0")).join("")}`;
  const well = make("input", { type: "color", oninput: () => change(well.value) });
  return lone(well, (value) => {
    well.value = value.startsWith("#") ? value : hexOf(key.names[value] ?? key.names.gray);
  });
}

function textField(_key, { change }) {
  const box = make("input", { type: "text", onchange: () => change(box.value || null) });
  return lone(box, (value) => Object.assign(box, { value: value ?? "" }));
}

/** A row on each line. */
function rowsField(_key, { change }) {
  const area = make("textarea", {
    spellcheck: false,
    placeholder: "a row of numbers on each line",
  });
  area.onchange = () => {
    const lines = area.value.split("\n").filter((line) => line.trim());
    const rows = lines.map((line) => line.trim().split(/[\s,]+/));
    change(rows.length > 0 ? rows : null);
  };
  return lone(area, (rows) => {
    area.value = (rows ?? []).map((row) => row.join(" ")).join("\n");
    area.rows = Math.max(2, rows?.length ?? 0);
  });
}

function lineField(key, actions) {
  const field = rowsField(key, actions);
  const nodes = [...field.nodes, button("Draw on the picture", actions.draw)];
  return { ...field, nodes: [make("div", { className: "polygons" }, ...nodes)] };
}

function polygonsField(key, { change, draw }) {
  const list = make("ul");
  const drawButton = button("Draw on the picture", draw);
  const item = (polygons, polygon, i) => {
    const rest = polygons.filter((_, other) => other !== i);
    const remove = () => change(rest.length === 0 && key.optional ? null : rest);
    return make(
      "li",
      {},
      `Polygon ${i + 1}, ${polygon.length} corners`,
      isFixed(key, polygon)
        ? make("span", { className: "faint" }, "set by the file")
        : button("Remove", remove, { className: "quiet" }),
    );
  };
  return {
    input: null,
    nodes: [make("div", { className: "polygons" }, list, drawButton)],
    show: (polygons) =>
      list.replaceChildren(...(polygons ?? []).map((polygon, i) => item(polygons, polygon, i))),
  };
}

export const FIELDS = {
  number: numberField,
  flag: flagField,
  choice: choiceField,
  color: colorField,
  text: textField,
  rows: rowsField,
  line: lineField,
  polygons: polygonsField,
};
