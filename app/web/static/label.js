// The labelling page: the playback page, with marking, training and review.

import { api } from "./api.js";
import { coloured, element, find } from "./dom.js";
import { Edits, watchedMark } from "./label-edits.js";
import { Marking } from "./label-marking.js";
import { Review } from "./label-review.js";
import { startPlayer } from "./player.js";

const { session, timeline, keys } = await startPlayer();
const saved = element("span", { id: "saved", role: "status" });
const edits = new Edits(session, saved);
const marking = new Marking(session, timeline, keys, edits);
const review = new Review(session, timeline, keys, edits, marking);

const list = element("ul", { id: "labels" });
function showLabels() {
  for (const { name } of session.labels) marking.order.add(name);
  const rows = [...marking.order].map((name, number) => {
    const { colour } = session.labels.find((label) => label.name === name);
    const tick = element("input", { type: "checkbox", checked: marking.watching.has(name), onchange: () => marking.watch(name, tick.checked) });
    const all = { start: 0, end: session.recording.duration, label: watchedMark(name) };
    const done = element("button", { title: `Everything of ${name} in this recording is marked`, onclick: () => edits.make({ add: [all] }) }, "All seen");
    const watch = element("label", { title: "Whatever plays and is left unmarked counts as without it" }, tick, "watching");
    return coloured(element("li", {}, element("kbd", {}, number < 9 ? `${number + 1}` : "·"), element("bdi", {}, name), watch, done), colour);
  });
  list.replaceChildren(...rows);
}
for (const name of ["labels", "watching", "open"]) session.on(name, showLabels);

const input = element("input", { id: "new-label", placeholder: "New label, then Enter", ariaLabel: "New label", maxLength: 100 });
input.onkeydown = async ({ key, isComposing }) => {
  if (key !== "Enter" || isComposing) return;
  const { name } = await api("names", { name: input.value });
  input.value = "";
  input.blur();
  session.addLabel(name);
  session.selected = name;
  marking.watch(name);
};

keys.add("y", "Redo", () => edits.redo());
keys.add("z", "Undo", () => edits.undo());
addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z" && event.target !== input) edits[event.shiftKey ? "redo" : "undo"]();
});

const hint = "Drag on a lane, or hold its number while playing. Hatched time is not watched, and never counts as negative: Shift-drag marks it watched, and Alt-drag undoes that.";
find("#tools").append(saved, element("button", { onclick: () => edits.undo() }, "Undo"), ...review.buttons);
find("#side").append(review.card, review.note, element("h2", {}, "Labels"), list, input, element("p", {}, hint), review.figures);
for (const name of (await api("names")).names) session.addLabel(name);
showLabels();
if (!session.labels.length) input.focus();
