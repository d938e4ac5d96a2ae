// Keyboard shortcuts, and the dialog that lists them.

import { element, find } from "./dom.js";

const NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };
const plain = (key) => (key === "=" ? "+" : key.length === 1 ? key.toLowerCase() : key);

export class Keys {
  #bound = new Map();

  constructor() {
    addEventListener("keydown", (event) => {
      const bound = this.#bound.get(plain(event.key));
      const typing = event.target.matches("input:not([type=range]), textarea, select");
      const sliding = event.target.matches("input") && event.key.startsWith("Arrow");
      if (!bound || typing || sliding || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      if (!(event.repeat && bound.up)) bound.down(event);
    });
    addEventListener("keyup", (event) => this.#bound.get(plain(event.key))?.up?.(event));
    this.add("?", "This list", () => this.#show());
    find("#show-keys").onclick = () => this.#show();
  }

  // With `up`, holding the key calls `down` only once.
  add(key, description, down, up) {
    this.#bound.set(plain(key), { description, down, up });
  }

  #show() {
    const rows = [...this.#bound].reverse().flatMap(([key, { description }]) => [
      element("dt", {}, element("kbd", {}, NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key))),
      element("dd", {}, description),
    ]);
    find("#keys dl").replaceChildren(...rows);
    find("#keys").showModal();
  }
}
