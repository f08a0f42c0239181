// The legend, whose entries are also the brushes.
import { css, find, inkOn, make } from "../dom";
import type { Description, Scene } from "../engine/protocol";

/** A legend may have thousands. */
const MOST_ENTRIES = 256;

export class Legend {
  /** The character that is painted, unless a click explains. */
  brush: string | undefined;
  onChoose = () => {};
  #shown = "";

  constructor() {
    find("inspect").onchange = () => this.#choose(undefined);
  }

  clear() {
    this.#shown = "";
    this.#choose(undefined);
    find("legend").replaceChildren();
  }

  show({ legend }: Description, scene: Scene) {
    const characters = [...scene.characters].slice(0, Math.min(legend.length, MOST_ENTRIES));
    const entries = characters.map(
      (character, at) => [character, legend[at] ?? "", scene.colours[at] ?? 0] as const,
    );
    const shown = JSON.stringify(entries);
    if (shown === this.#shown) return;
    this.#shown = shown;
    find("legend").replaceChildren(...entries.map((entry) => this.#entry(...entry)));
    if (this.brush && !characters.includes(this.brush)) this.#choose(undefined);
  }

  #entry(character: string, meaning: string, colour: number): HTMLElement {
    const swatch = make("span", { className: "swatch", ariaHidden: "true" }, character);
    Object.assign(swatch.style, { background: css(colour), color: inkOn(colour) });
    const title = `Paint ${meaning}`;
    const choice = make("input", {
      type: "radio",
      name: "brush",
      checked: character === this.brush,
      ariaLabel: title,
    });
    choice.onchange = () => this.#choose(character);
    return make("label", { className: "chip", title }, choice, swatch, meaning);
  }

  #choose(brush: string | undefined) {
    this.brush = brush;
    find<HTMLInputElement>("inspect").checked = brush === undefined;
    this.onChoose();
  }
}
