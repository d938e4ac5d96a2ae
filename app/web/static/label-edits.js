// Saving changes as they are made, and undoing them. The page only ever shows what avspot has saved.

import { api, request } from "./api.js";
import { setText } from "./dom.js";

export const watchedMark = (label) => `_watched:${label}`;

export class Edits {
  // The interval that Delete and Similar act on.
  chosen = null;
  #done = [];
  #undone = [];
  #last = Promise.resolve();

  constructor(session, status) {
    Object.assign(this, { session, status });
    session.on("open", () => (this.chosen = null));
    addEventListener("focus", () => this.#inTurn(() => this.#refresh()));
  }

  // `change` is {add, remove}, with lists of {start, end, label}. `onUndo` is called if it is undone.
  make(change, { number = this.session.recording.number, undoable = true, onUndo } = {}) {
    return this.#inTurn(async () => {
      const undo = await this.#save(number, change);
      if (!undoable) return;
      this.#done.push({ number, change: undo, onUndo });
      this.#undone = [];
    });
  }

  undo() {
    return this.#step(this.#done, this.#undone);
  }

  redo() {
    return this.#step(this.#undone, this.#done);
  }

  // Resolves once everything made so far is saved.
  settled() {
    return this.#last;
  }

  // For a tab that is closing, and cannot wait its turn.
  sendNow(number, change) {
    return request(`labels/${number}`, { method: "POST", body: JSON.stringify(change), keepalive: true });
  }

  #step(from, to) {
    return this.#inTurn(async () => {
      if (!from.length) return;
      const { number, change, onUndo } = from.pop();
      this.chosen = null;
      to.push({ number, change: await this.#save(number, change) });
      if (onUndo) onUndo();
      else if (number !== this.session.recording.number) await this.session.open(number);
    });
  }

  #inTurn(job) {
    const result = this.#last.then(job);
    this.#last = result.catch(() => {});
    return result;
  }

  async #save(number, change) {
    setText(this.status, "Saving…");
    try {
      const { spans, undo } = await api(`labels/${number}`, change);
      this.#show(number, spans);
      setText(this.status, "Saved");
      return undo;
    } catch (error) {
      setText(this.status, "Not saved");
      await this.#refresh();
      throw error;
    }
  }

  async #refresh() {
    const { number } = this.session.recording;
    this.#show(number, (await api(`labels/${number}`)).spans);
  }

  #show(number, spans) {
    if (number === this.session.recording.number) this.session.setTruth(spans);
  }
}
