// For recordings without a picture: the spectrogram of the time that the timeline shows, in tiles.

import { element, find, surface } from "./dom.js";

const LONGEST_VIEW_S = 1800;
const TILES_KEPT = 64;

export function showSpectrogram(session, timeline) {
  const canvas = element("canvas", { id: "spectrogram" });
  const cursor = element("div", { id: "cursor" });
  const tiles = new Map();
  find("#stage").prepend(canvas, cursor);
  timeline.seekBy(canvas);

  function tile(start, end) {
    const src = `recordings/${session.recording.number}/spectrogram?start=${start}&end=${end}`;
    if (!tiles.has(src)) tiles.set(src, element("img", { src, onload: () => session.redraw() }));
    if (tiles.size > TILES_KEPT) tiles.delete(tiles.keys().next().value);
    return tiles.get(src);
  }

  session.on("frame", (changed) => {
    canvas.hidden = cursor.hidden = !session.recording || Boolean(session.recording.picture);
    if (canvas.hidden) return;
    cursor.style.transform = find("#playhead").style.transform;
    if (!changed) return;
    const { context, width, height } = surface(canvas);
    const { start, span } = session.view;
    context.fillStyle = "#e8ecf3";
    if (span > LONGEST_VIEW_S) return context.fillText("Zoom in to see the spectrogram", 16, height / 2);
    const length = 2 ** Math.floor(Math.log2(span / 2));
    const stop = Math.min(start + span + (session.playing ? length : 0), session.recording.duration);
    for (let first = Math.floor(start / length) * length; first < stop; first += length) {
      const image = tile(first, first + length);
      if (image.naturalWidth) context.drawImage(image, Math.floor(((first - start) / span) * width), 0, Math.ceil((length / span) * width) + 1, height);
    }
    Object.assign(context, { shadowColor: "#000", shadowBlur: 4 });
    for (const [hertz, share] of session.recording.bands) {
      context.fillRect(0, Math.round((1 - share) * height), 5, 1);
      context.fillText(hertz < 1000 ? `${hertz} Hz` : `${hertz / 1000} kHz`, 9, (1 - share) * height + 4);
    }
  });
}
