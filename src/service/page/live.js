import { openLive } from "./api.js";
import { pause, same } from "./dom.js";
import { messagesOf } from "./messages.js";

const RETRY_MS = 1000;
const SILENCE_MS = 8000;

/** Brings the live video of all tiles, over one connection. */
export class LiveConnection {
  #tiles = [];
  #wishes = [];
  #attempt = null;

  follow(tiles) {
    const wishes = tiles.map((tile) => tile.wish);
    if (same(wishes, this.#wishes) && tiles.every((tile, i) => tile === this.#tiles[i])) return;
    [this.#tiles, this.#wishes] = [tiles, wishes];
    this.#attempt?.abort();
    if (tiles.length > 0) this.#keepReading(tiles, wishes);
  }

  async #keepReading(tiles, wishes) {
    const outputs = wishes.map(({ pipeline, output }) => [pipeline, output]);
    while (tiles === this.#tiles) {
      const attempt = new AbortController();
      this.#attempt = attempt;
      let silence;
      const expectMore = () => {
        clearTimeout(silence);
        silence = setTimeout(() => attempt.abort(), SILENCE_MS);
      };
      let cause = "edgepipe does not answer";
      try {
        expectMore();
        const response = await openLive(outputs, attempt.signal).catch((error) => {
          cause = error.message;
          throw error;
        });
        for (const tile of tiles) tile.restart("");
        for await (const message of messagesOf(response, expectMore)) {
          if (tiles === this.#tiles) tiles[message.place].take(message);
        }
      } catch {
        // It tries again, below.
      }
      clearTimeout(silence);
      if (tiles !== this.#tiles) return;
      for (const tile of tiles) tile.restart(cause);
      await pause(RETRY_MS);
    }
  }
}
