// The buttons and keys that play a world, and the messages over it.
import { find, make, say } from "../dom";
import { type Player, SPEEDS } from "./player";

export class Transport {
  readonly #play = find<HTMLButtonElement>("play");
  readonly #step = find<HTMLInputElement>("step");
  readonly #speed = find<HTMLSelectElement>("speed");
  /** All that is shown but the step, to tell when it has changed. */
  #shown = "";

  constructor(private readonly player: Player) {
    this.#play.onclick = () => player.play(!player.isPlaying);
    find("restart").onclick = () => player.stepBy(-Infinity);
    find("back").onclick = () => player.stepBy(-1);
    find("forward").onclick = () => player.stepBy(1);
    find("stop-world").onclick = () => player.stop();
    const label = (speed: number) => `${speed.toLocaleString("en")} / s`;
    this.#speed.append(...SPEEDS.map((speed) => make("option", { value: String(speed) }, label(speed))));
    this.#speed.onchange = () => {
      player.speed = Number(this.#speed.value);
    };
    this.#step.onfocus = () => {
      player.play(false);
      this.#step.select();
    };
    this.#step.oninput = () => this.#step.setCustomValidity("");
    this.#step.onchange = () => this.#goTo(this.#step.value.replace(/[\s_]|,(?=\d{3}\b)/g, ""));
    this.#step.onblur = () => this.show();
  }

  shiftSpeed(by: number) {
    this.player.speed = SPEEDS[SPEEDS.indexOf(this.player.speed) + by] ?? this.player.speed;
    this.show();
  }

  show() {
    const { isPlaying, isSlow, speed, step, wanted, problem, failure, description } = this.player;
    if (document.activeElement !== this.#step) this.#step.value = step.toLocaleString("en");
    find("canvas").dataset.step = String(step);
    const activity =
      wanted > step + 1 && !isPlaying ? `Going to step ${wanted.toLocaleString("en")}…` : "Working…";
    const canStep = Boolean(description?.stepped);
    const shown = JSON.stringify([
      isPlaying,
      isSlow && activity,
      speed,
      problem,
      failure,
      canStep,
      !description,
    ]);
    if (shown === this.#shown) return;
    this.#shown = shown;
    this.#play.ariaLabel = isPlaying && canStep ? "Pause" : "Play";
    this.#speed.value = String(speed);
    find<HTMLFieldSetElement>("transport").disabled = !canStep;
    find("no-rule").hidden = canStep || !description;
    find("activity").hidden = !isSlow;
    find("activity-text").textContent = activity;
    find("trouble").hidden = !(problem ?? failure);
    say(find("trouble-text"), problem ?? failure);
    say(find("trouble-note"), problem && description && "Showing the last world that worked");
  }

  #goTo(text: string) {
    const step = /^\d+(\.\d+)?(e\d+)?$/i.test(text) ? Number(text) : NaN;
    if (Number.isSafeInteger(step)) return this.player.goTo(step);
    this.#step.setCustomValidity(
      `A step is a whole number, up to ${Number.MAX_SAFE_INTEGER.toLocaleString("en")}.`,
    );
    this.#step.reportValidity();
  }
}
