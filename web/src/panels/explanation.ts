// Why the chosen cell does what it does. It follows the world from step to step while that is paused.
import { find, say } from "../dom";
import { Ended, messageOf, Stopped } from "../engine/engine";
import type { Cell } from "../work/project";
import type { Player } from "../world/player";

export class Explanation {
  #cell: Cell | undefined;
  /** The world that has been asked about. */
  #asked: { step: number; description: unknown } | undefined;

  constructor(private readonly player: Player) {}

  choose(cell: Cell | undefined) {
    this.#cell = cell;
    this.#asked = undefined;
    find("explanation-hint").hidden = cell !== undefined;
    if (!cell) say(find("explanation"), "");
  }

  async update() {
    const { step, wanted, description, isPlaying, failure } = this.player;
    const cell = this.#cell;
    if (!cell || !description || (isPlaying && description.stepped) || (step !== wanted && !failure)) return;
    if (this.#asked?.step === step && this.#asked.description === description) return;
    const asked = { step, description };
    this.#asked = asked;
    try {
      const { value } = await this.player.explain(cell);
      if (this.#asked === asked) say(find("explanation"), value);
    } catch (error) {
      // To ask again would only end the next worker.
      if (error instanceof Ended && this.#cell === cell) this.#cell = undefined;
      if (this.#asked === asked)
        say(find("explanation"), error instanceof Stopped ? "Stopped." : messageOf(error));
    }
  }
}
