// Training, and going through the moments that avspot offers.

import { api } from "./api.js";
import { clock, element, percent, setText } from "./dom.js";
import { watchedMark } from "./label-edits.js";

// What is played of a moment: a little more, but not so much as to take in the next word.
function played({ start, end }) {
  const lead = Math.min(0.4, (end - start) / 2);
  return { from: Math.max(0, start - lead), to: end + lead };
}

const button = (text, key, onclick, className = "") =>
  element("button", { className, onclick }, text, ...(key ? [element("kbd", {}, key)] : []));

export class Review {
  #queue = [];
  #skipped = [];
  #current = null;
  #busy = false;
  #retrain = false;

  constructor(session, timeline, keys, edits, marking) {
    Object.assign(this, { session, timeline, edits, marking });
    this.figures = element("div", { id: "figures" });
    this.card = element("div", { id: "moment" });
    this.note = element("p", { id: "progress", role: "status" });
    this.buttons = [button("Similar", "", () => this.similar()), button("Train", "", () => this.train(), "primary")];
    const actions = { t: ["Train", () => this.train()], f: ["Find moments like the chosen interval", () => this.similar()] };
    Object.assign(actions, { a: ["Accept the moment", () => this.#answer(true)], r: ["Reject the moment", () => this.#answer(false)] });
    Object.assign(actions, { s: ["Skip the moment", () => this.#skip()], Escape: ["Leave the review", () => this.#offer([])] });
    for (const [key, [description, action]] of Object.entries(actions)) keys.add(key, description, action, () => {});
    session.on("frame", () => this.#loop());
    timeline.painters.push(({ context, label, height, x }) => {
      const moment = this.#current;
      if (moment?.label !== label || moment.number !== session.recording.number) return;
      Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 });
      context.setLineDash([5, 4]);
      context.strokeRect(x(moment.start), 1, x(moment.end) - x(moment.start), height - 2);
    });
  }

  train() {
    return this.#ask("Training…", true, async () => {
      const { figures, notes, moments } = await api("train", { skipped: this.#skipped });
      const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
      const rows = figures.map(({ label, precision, recall, f1 }) => row("td", [label, ...[precision, recall, f1].map((v) => percent(v ?? NaN))]));
      const table = element("table", {}, row("th", ["", "Precision", "Recall", "F1"]), ...rows);
      this.figures.replaceChildren(element("h2", {}, "On held-out labels"), table, ...notes.map((note) => element("p", {}, note)));
      await this.session.reload();
      return moments;
    });
  }

  async similar() {
    const { chosen } = this.edits;
    if (!chosen) throw new Error("Click an interval first; Similar then finds moments like it.");
    const path = `similar/${this.session.recording.number}`;
    return this.#ask("Searching…", false, async () => (await api(path, chosen)).moments);
  }

  async #ask(title, retrain, job) {
    if (this.#busy) return;
    this.session.pause();
    this.marking.finish();
    this.#setBusy(title);
    const poll = setInterval(async () => {
      const { read, recordings } = await api("progress");
      if (this.#busy) setText(this.note, read < recordings ? `Reading recording ${read + 1} of ${recordings}…` : title);
    }, 1000);
    try {
      await this.edits.settled();
      const moments = await job();
      this.#retrain = retrain && moments.length > 0;
      this.#setBusy("");
      if (!moments.length) setText(this.note, "Nothing is left to review.");
      await this.#offer(moments);
    } catch (error) {
      this.#setBusy("");
      throw error;
    } finally {
      clearInterval(poll);
    }
  }

  #setBusy(title) {
    this.#busy = Boolean(title);
    for (const shown of this.buttons) shown.disabled = this.#busy;
    setText(this.note, title);
  }

  // Answers are taken only once the moment is on screen.
  async #offer(queue) {
    const { session } = this;
    const [moment] = (this.#queue = queue);
    this.#current = null;
    this.marking.guided = Boolean(moment);
    this.card.replaceChildren();
    session.pause();
    if (!moment) return session.redraw();
    const { from } = played(moment);
    if (moment.number === session.recording.number) session.seek(from);
    else await session.open(moment.number, from);
    if (queue !== this.#queue) return;
    const width = Math.min(session.recording.duration, Math.max(8, 6 * (moment.end - moment.start)));
    session.view = { start: Math.max(0, Math.min(from - width / 3, session.recording.duration - width)), span: width };
    session.selected = moment.label;
    this.#current = moment;
    this.card.replaceChildren(
      element("h2", {}, `Review: ${queue.length} left`),
      element("p", { className: "question" }, "Is this ", element("bdi", {}, moment.label), "?"),
      element("p", {}, `${session.recording.name}, ${clock(moment.start, 1)} to ${clock(moment.end, 1)}`),
      button("Yes", "A", () => this.#answer(true), "primary"),
      button("No", "R", () => this.#answer(false)),
      button("Skip", "S", () => this.#skip()),
    );
    session.redraw();
    session.play();
  }

  #loop() {
    const { session } = this;
    const moment = this.#current;
    if (!(moment && session.playing && moment.number === session.recording.number)) return;
    const { from, to } = played(moment);
    if (to < session.time && session.time < to + 1) session.seek(from);
  }

  async #answer(accepted) {
    const [moment, queue] = [this.#current, this.#queue];
    if (!moment || this.#busy) return;
    this.#current = null;
    const { number, start, end, label } = moment;
    const add = [{ start, end, label: accepted ? label : watchedMark(label) }];
    await this.edits.make({ add }, { number, onUndo: () => this.#offer(queue) }).catch((error) => {
      this.#current = moment;
      throw error;
    });
    await this.#next();
  }

  #skip() {
    if (!this.#current || this.#busy) return;
    this.#skipped.push(this.#current);
    return this.#next();
  }

  async #next() {
    await this.#offer(this.#queue.slice(1));
    if (!this.#queue.length && this.#retrain) await this.train();
  }
}
