/** Sends changes one at a time. Of those that wait for one key, only the latest is sent. */
export class ChangeQueue {
  #waiting = new Map();
  #onIdle;

  isBusy = false;

  /** Counts what has been asked for, so that a reader can tell that its outline is outdated. */
  count = 0;

  constructor(onIdle) {
    this.#onIdle = onIdle;
  }

  /** `send` is an asynchronous function that does not throw. */
  async add(subject, send) {
    this.count++;
    this.#waiting.delete(subject);
    this.#waiting.set(subject, send);
    if (this.isBusy) return;
    this.isBusy = true;
    for (const [next, sendNext] of this.#waiting) {
      this.#waiting.delete(next);
      await sendNext();
    }
    this.isBusy = false;
    this.#onIdle();
  }
}
