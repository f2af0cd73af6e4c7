// Everything is built from nodes and text, never from markup: names and errors are the user's.

export const byId = (id) => document.getElementById(id);

/** `properties` are set as they are; strings among `children` become text. */
export function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

export function makeSvg(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const button = (text, onclick, properties = {}) =>
  make("button", { type: "button", onclick, ...properties }, text);

/** Leaves equal content alone, so that the reader's selection stays. */
export function fill(parent, ...children) {
  const fresh = parent.cloneNode();
  fresh.append(...children);
  if (!fresh.isEqualNode(parent)) parent.replaceChildren(...fresh.childNodes);
}

export const same = (first, second) => JSON.stringify(first) === JSON.stringify(second);

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** A page that nobody sees asks for nothing. */
export async function untilVisible() {
  while (document.hidden) {
    await new Promise((resume) =>
      document.addEventListener("visibilitychange", resume, { once: true }),
    );
  }
}
