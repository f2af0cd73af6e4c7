const PATIENCE_MS = 15000;

// Relative, for a proxy's sake; and without credentials in the address, which fetch refuses.
const urlOf = (path) => new URL(path, location.origin + location.pathname).href;

async function ask(url, options = {}) {
  let response;
  try {
    response = await fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
  } catch {
    throw new Error("edgepipe does not answer");
  }
  if (response.ok) return response;
  throw new Error((await response.text()).trim() || `edgepipe answers ${response.status}`);
}

export const readStatus = async () => (await ask(urlOf("api/status"))).json();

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
