const PATIENCE_MS = 15000;

// Relative, for a proxy's sake; and without credentials in the address, which fetch refuses.
const urlOf = (path) => new URL(path, location.origin + location.pathname).href;

async function ask(url, options = {}) {
  let response;
  try {
    response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS), ...options });
  } catch {
    throw new Error("edgepipe does not answer");
  }
  if (response.ok) return response;
  throw new Error((await response.text()).trim() || `edgepipe answers ${response.status}`);
}

export const readStatus = async () => (await ask(urlOf("api/status"))).json();
export const readCameras = async () => (await ask(urlOf("api/cameras"))).json();

/** `outputs` are pairs of a pipeline's name and an output's. */
export function openLive(outputs, signal) {
  const query = new URLSearchParams({ outputs: JSON.stringify(outputs) });
  return ask(`${urlOf("api/live")}?${query}`, { signal });
}

/** The routes of one pipeline. */
export class PipelineApi {
  constructor(name) {
    this.name = name;
    this.url = urlOf(`api/pipelines/${encodeURIComponent(name)}`);
    this.yamlUrl = `${this.url}/pipeline.yaml`;
  }

  pictureUrl(stage) {
    return `${this.url}/snapshot.jpg?stage=${encodeURIComponent(stage)}`;
  }

  async picture(stage, width) {
    const response = await ask(`${this.pictureUrl(stage)}&width=${width}`);
    return createImageBitmap(await response.blob());
  }

  async objects(stage) {
    const response = await ask(`${this.url}/objects?stage=${encodeURIComponent(stage)}`);
    return (await response.json()).objects;
  }

  /** `from` and `to` are in milliseconds. */
  stretchUrl(route, from, to, rest) {
    const [start, end] = [from, to].map((time) => new Date(time).toISOString());
    return `${this.url}/${route}?${new URLSearchParams({ ...rest, from: start, to: end })}`;
  }

  async timeline(camera, from, to) {
    return (await ask(this.stretchUrl("timeline", from, to, { camera }))).json();
  }

  openFootage(output, from, to, signal) {
    return ask(this.stretchUrl("footage", from, to, { output }), { signal });
  }

  async describeExport(output, from, to, signal) {
    return (await ask(this.stretchUrl("export", from, to, { output }), { signal })).json();
  }

  async outline() {
    return (await ask(this.url)).json();
  }

  async yaml() {
    return (await ask(this.yamlUrl)).text();
  }

  change(name, keys) {
    const body = JSON.stringify({ [name]: keys });
    const headers = { "Content-Type": "application/json" };
    return ask(this.url, { method: "PATCH", headers, body });
  }

  revert() {
    return ask(`${this.url}/changes`, { method: "DELETE" });
  }
}
