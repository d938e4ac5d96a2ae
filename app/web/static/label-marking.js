// Marking intervals by dragging or by holding a key, and recording what was watched.

import { watchedMark } from "./label-edits.js";

const GRIP_PX = 6;
const CLICK_PX = 3;
const SAVE_WATCHED_S = 2;
const LEAP_S = 1; // a longer step between two ticks was a seek or a stall, and nobody watched it

const toMs = (time) => Math.round(time * 1000) / 1000;
const span = (a, b, label) => ({ start: toMs(Math.min(a, b)), end: toMs(Math.max(a, b)), label });
const same = (a, b) => b && a.label === b.label && a.start === b.start && a.end === b.end;

export class Marking {
  // The labels that playing counts as watching for. A label joins when it is added or marked.
  watching = new Set();
  // Key n marks the nth. Training reorders the lanes, and must not change what a key means.
  order = new Set();
  // Set while avspot, not the user, chooses what plays.
  guided = false;
  #dragged = null;
  #held = new Map();
  #run = null;

  constructor(session, timeline, keys, edits) {
    Object.assign(this, { session, edits });
    timeline.onPress = (press) => this.#press(press);
    timeline.painters.push((lane) => this.#paint(lane));
    for (let number = 9; number > 0; number--) {
      keys.add(`${number}`, `Hold while label ${number} is present`, () => this.#hold(number), () => this.#release(number));
    }
    for (const key of ["Backspace", "Delete"]) keys.add(key, "Delete the chosen interval", () => this.#delete());
    session.on("frame", () => this.#tick());
    session.picture.addEventListener("pause", () => this.#saveWatched());
    addEventListener("blur", () => this.finish());
    addEventListener("pagehide", () => this.finish((change, { number }) => edits.sendNow(number, change)));
  }

  watch(label, on = true) {
    this.#saveWatched();
    this.watching[on ? "add" : "delete"](label);
    this.session.emit("watching");
  }

  // Save what is under way, as one edit.
  finish(save = (change, options) => this.edits.make(change, options)) {
    const marked = [...this.#held.values()];
    const number = marked[0]?.number ?? this.#run?.number;
    const add = [...marked.map(({ start, end, label }) => span(start, end, label)), ...this.#takeWatched()];
    this.#held.clear();
    if (add.length) save({ add }, { number, undoable: marked.length > 0 });
  }

  #takeWatched() {
    const run = this.#run;
    this.#run = null;
    return run && run.end > run.start ? [...this.watching].map((label) => span(run.start, run.end, watchedMark(label))) : [];
  }

  // Not while a key is held: the time under it would be on disk as negative before its interval is.
  #saveWatched() {
    if (!this.#held.size) this.finish();
  }

  #tick() {
    const { time, playing, recording } = this.session;
    const last = this.#run ?? this.#held.values().next().value;
    if (last && (recording.number !== last.number || time < last.end || time > last.end + LEAP_S)) {
      const down = [...this.#held.keys()];
      this.finish();
      for (const key of down) this.#hold(key);
    }
    for (const held of this.#held.values()) held.end = time;
    if (!playing || this.guided) return;
    if (this.#run) this.#run.end = time;
    if (this.#run?.end - this.#run?.start > SAVE_WATCHED_S) this.#saveWatched();
    this.#run ??= { number: recording.number, start: time, end: time };
  }

  #hold(key) {
    const { time, recording } = this.session;
    const label = [...this.order][key - 1];
    if (label === undefined) return;
    if (!this.watching.has(label)) this.watch(label);
    this.#held.set(key, { number: recording.number, start: time, end: time, label });
  }

  #release(key) {
    const held = this.#held.get(key);
    if (this.#held.delete(key)) this.#replace(null, span(held.start, this.session.time, held.label));
  }

  #delete() {
    if (this.edits.chosen) this.#replace(this.edits.chosen, null);
  }

  #replace(old, made) {
    this.edits.chosen = made;
    return this.edits.make({ add: made ? [made] : [], remove: old ? [old] : [] });
  }

  #press({ label, time, secondsPerPixel, event }) {
    const grip = GRIP_PX * secondsPerPixel;
    const painting = event.shiftKey || event.altKey;
    const under = (reach) => this.session.truth.findLast((s) => s.label === label && s.start - reach <= time && time <= s.end + reach);
    const old = painting ? undefined : (under(0) ?? under(grip));
    const draft = (to) => {
      if (!old) return span(time, to, painting ? watchedMark(label) : label);
      const edge = Math.min(grip, (old.end - old.start) / 3);
      if (time <= old.start + edge) return span(to, old.end, label);
      if (time >= old.end - edge) return span(old.start, to, label);
      const shift = Math.max(-old.start, Math.min(to - time, this.session.recording.duration - old.end));
      return span(old.start + shift, old.end + shift, label);
    };
    this.edits.chosen = old ?? null;
    return {
      move: (to) => {
        this.#dragged = { old, draft: draft(to), label };
        this.session.redraw();
      },
      end: async (to) => {
        try {
          if (Math.abs(to - time) < CLICK_PX * secondsPerPixel) this.session.seek(time);
          else if (painting) await this.edits.make({ [event.altKey ? "remove" : "add"]: [draft(to)] });
          else await Promise.all([this.watch(label), this.#replace(old, draft(to))]);
        } finally {
          this.#dragged = null;
          this.session.redraw();
        }
      },
    };
  }

  // Time that was not watched is hatched; intervals are boxes over the whole lane.
  #paint({ context, label, width, height, x }) {
    const { truth, labels } = this.session;
    const box = ({ start, end }) => [x(start), 1, Math.max(2, x(end) - x(start)), height - 2];
    const own = truth.filter((s) => s.label === label && !same(s, this.#dragged?.old));
    const known = [...own, ...truth.filter((s) => s.label === watchedMark(label))];
    if (this.#run && this.watching.has(label)) known.push(this.#run);
    context.save();
    for (const covered of known.map(box).filter(([left, , length]) => left < width && left + length > 0)) {
      context.beginPath();
      context.rect(0, 0, width, height);
      context.rect(covered[0], 0, covered[2], height);
      context.clip("evenodd");
    }
    context.beginPath();
    for (let left = -height; left < width; left += 9) {
      context.moveTo(left, height);
      context.lineTo(left + height, 0);
    }
    context.strokeStyle = "#8e99ab40";
    context.stroke();
    context.restore();
    const drafts = [...this.#held.values()].filter((held) => held.label === label);
    if (this.#dragged?.label === label) drafts.push(this.#dragged.draft);
    const { colour } = labels.find(({ name }) => name === label);
    for (const shown of [...own, ...drafts]) {
      const active = drafts.includes(shown) || same(shown, this.edits.chosen);
      Object.assign(context, { fillStyle: colour, strokeStyle: active ? "#fff" : colour, lineWidth: active ? 2 : 1 });
      context.globalAlpha = shown.label === label ? 0.35 : 0;
      context.fillRect(...box(shown));
      context.globalAlpha = 1;
      context.strokeRect(...box(shown));
    }
  }
}
