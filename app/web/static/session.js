// What the parts of a page share, whether it plays a recording or follows a stream.
// Subclasses give `time`, `playing`, `picture` (the element that shows it), `note` and `status`.

export class Session {
  labels = [];
  events = [];
  truth = null;
  scores = null;
  selected = null;
  view = { start: 0, span: 60 };
  #listeners = {};
  #requested = false;
  #changed = false;

  // "open", "labels", "seek", or "frame", whose listeners are told whether more than the time has changed.
  on(name, listener) {
    (this.#listeners[name] ??= []).push(listener);
  }

  emit(name, ...details) {
    for (const listener of this.#listeners[name] ?? []) listener(...details);
  }

  redraw(changed = true) {
    this.#changed ||= changed;
    if (this.#requested) return;
    this.#requested = true;
    requestAnimationFrame(() => {
      const changed = this.#changed;
      this.#requested = this.#changed = false;
      this.emit("frame", changed);
      if (this.playing) this.redraw(false);
    });
  }

  // Take the detector's labels. Labels that it does not know keep their lanes.
  useDetector({ labels, palette, streams, hop }) {
    const others = this.labels.filter((old) => !labels.some(({ name }) => name === old.name));
    Object.assign(this, { palette, streams, hop, scoredLabels: labels.length });
    this.labels = [...labels, ...others.map(({ name }) => ({ name, threshold: null }))];
    this.#labelsChanged();
  }

  addLabel(name) {
    if (this.labels.some((label) => label.name === name)) return;
    this.labels.push({ name, threshold: null });
    this.#labelsChanged();
  }

  #labelsChanged() {
    this.labels.forEach((label, number) => Object.assign(label, { number, colour: this.palette[number % this.palette.length] }));
    this.selected ??= this.labels[0]?.name ?? null;
    this.emit("labels");
    this.redraw();
  }

  // The labels with an event now. avspot decides the events; the page only looks them up.
  holding() {
    const time = this.time;
    const names = new Set(this.events.filter(({ start, end }) => start <= time && time < end).map(({ label }) => label));
    return this.labels.filter(({ name }) => names.has(name));
  }

  confidence(label) {
    return label.threshold === null || !this.scores ? NaN : this.scores.probability("fused", label.number, this.time);
  }
}
