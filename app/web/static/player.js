// Puts the playback page together. Pages that do more build on what this gives.

import { element, find } from "./dom.js";
import { Keys } from "./keys.js";
import { shapeStage, showChips } from "./overlay.js";
import { Playback } from "./playback.js";
import { showSpectrogram } from "./spectrogram.js";
import { Timeline } from "./timeline.js";
import { showTransport } from "./transport.js";

export async function startPlayer() {
  const [session, keys] = [new Playback(), new Keys()];
  const timeline = new Timeline(session, keys);
  showChips(session);
  showSpectrogram(session, timeline);
  showTransport(session, timeline, keys);

  await session.reload();
  const picker = element("select", { ariaLabel: "Recording" }, ...session.recordings.map(({ name }) => element("option", {}, name)));
  picker.onchange = () => {
    picker.blur();
    session.open(picker.selectedIndex);
  };
  session.on("open", () => {
    const { name, number, picture } = session.recording;
    picker.selectedIndex = number;
    document.title = `${name} · avspot`;
    find("#title").replaceChildren(session.recordings.length > 1 ? picker : name);
    shapeStage(picture);
  });
  await session.open(0);
  return { session, timeline, keys };
}
