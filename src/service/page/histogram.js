import { make, makeSvg } from "./dom.js";

const LEVELS = 256;
const CHANNELS = ["red", "green", "blue", "luma"];
const SAMPLE_WIDTH = 320;

function countLevels(picture, sample) {
  sample.canvas.width = Math.min(SAMPLE_WIDTH, picture.width);
  sample.canvas.height = Math.ceil((sample.canvas.width * picture.height) / picture.width);
  const { width, height } = sample.canvas;
  sample.imageSmoothingEnabled = false; // It would invent levels.
  sample.drawImage(picture, 0, 0, width, height);
  const { data } = sample.getImageData(0, 0, width, height);
  const [reds, greens, blues, lumas] = CHANNELS.map(() => new Uint32Array(LEVELS));
  for (let i = 0; i < data.length; i += 4) {
    reds[data[i]]++;
    greens[data[i + 1]]++;
    blues[data[i + 2]]++;
    lumas[Math.round(0.299 * data[i] + 0.587 * data[i + 1] + 0.114 * data[i + 2])]++;
  }
  return [reds, greens, blues, lumas];
}

/** Of the preview, and so at no cost to the pipeline. */
export class Histogram {
  #sample = make("canvas").getContext("2d", { willReadFrequently: true });
  #curves = CHANNELS.map((name) => makeSvg("path", { class: name }));

  node = makeSvg(
    "svg",
    {
      class: "histogram",
      viewBox: `-1 0 ${LEVELS + 1} 100`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": "Histogram",
    },
    ...this.#curves,
  );

  show(picture) {
    const counts = countLevels(picture, this.#sample);
    const most = Math.max(...counts.flatMap((channel) => [...channel]));
    counts.forEach((channel, i) => {
      // By the root, or a masked corner would flatten all the rest.
      const heights = [...channel].map((count) => 100 - 98 * Math.sqrt(count / most));
      const points = heights.map((y, level) => `L${level} ${y.toFixed(1)}`).join("");
      this.#curves[i].setAttribute("d", `M-1 100${points}L${LEVELS} 100`);
    });
  }
}
