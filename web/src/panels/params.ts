// A control for each param, for the seed, and for the rule to step.
import { find, make } from "../dom";
import type { Description, Param } from "../engine/protocol";
import type { Work } from "../work/work";

const MOST_PARAMS = 200;

export class Params {
  readonly #seed = find<HTMLInputElement>("seed");
  readonly #stepped = find<HTMLSelectElement>("stepped");
  /** The names and defaults that the controls were made for, and what brings each up to date. */
  #made = "";
  #updates: ((param: Param) => void)[] = [];

  constructor(private readonly work: Work) {
    this.#seed.oninput = () => work.edit({ seed: this.#seed.value });
    this.#stepped.onchange = () => work.edit({ stepped: this.#stepped.value });
    find("shuffle").onclick = () => {
      this.#seed.value = String(Math.floor(Math.random() * 1e6));
      work.edit({ seed: this.#seed.value });
    };
    find("reset-params").onclick = () => work.edit({ params: {}, seed: "" });
  }

  /** For a project that has no world yet, and so no known params. */
  clear() {
    this.show({ params: [], seed: "0", rules: [], stepped: null });
  }

  /** What can be shown even if the project has no world, so that a bad setting can be taken back. */
  showSettings() {
    const { params, seed } = this.work.project;
    if (this.#seed.value !== seed) this.#seed.value = seed;
    find("reset-params").hidden = Object.keys(params).length === 0 && seed === "";
  }

  show({ params, seed, rules, stepped }: Pick<Description, "params" | "seed" | "rules" | "stepped">) {
    const shown = params.slice(0, MOST_PARAMS);
    const made = JSON.stringify([shown.map((param) => [param.name, param.default]), rules]);
    if (made !== this.#made) {
      this.#made = made;
      find("params").replaceChildren();
      this.#updates = shown.map((param) => this.#add(param));
      this.#stepped.replaceChildren(...rules.map((rule) => make("option", {}, rule)));
      find("stepped-row").hidden = rules.length < 2;
    }
    for (const [index, param] of shown.entries()) this.#updates[index]?.(param);
    this.#seed.placeholder = seed;
    this.#stepped.value = stepped ?? "";
    this.showSettings();
  }

  #add({ name, default: usual }: Param): (param: Param) => void {
    const isBool = usual === "true" || usual === "false";
    const field = make("input", { type: isBool ? "checkbox" : "text", ariaLabel: name, placeholder: usual });
    const slider = sliderFor(name, usual);
    const set = (value: string) => {
      const others = Object.entries(this.work.project.params).filter(([other]) => other !== name);
      this.work.edit({ params: Object.fromEntries(value.trim() ? [...others, [name, value]] : others) });
    };
    field.spellcheck = false;
    field.oninput = () => set(isBool ? String(field.checked) : field.value);
    if (slider) {
      slider.oninput = () => {
        field.value = slider.value;
        set(slider.value);
      };
    }
    const row = make(
      "div",
      { className: "param" },
      make("span", { title: name }, name),
      slider ?? false,
      field,
    );
    find("params").append(row);
    return ({ value }) => {
      row.classList.toggle("changed", value !== usual);
      if (isBool) field.checked = value === "true";
      else if (document.activeElement !== field) field.value = value;
      if (slider && document.activeElement !== slider) slider.value = value;
    };
  }
}

/** A param states no range, so this guesses one from its default. The field beside it takes any value. */
function sliderFor(name: string, usual: string): HTMLInputElement | undefined {
  if (!/^\d+(\.\d+)?$/.test(usual)) return undefined;
  const [value, isWhole] = [Number(usual), !usual.includes(".")];
  const reach = isWhole ? Math.max(10, 4 * value) : value < 1 ? Math.min(1, 5 * value || 1) : 2 * value;
  const step = isWhole ? 1 : Number(`1e${Math.floor(Math.log10(reach)) - 2}`);
  const [min, max] = [isWhole && value > 0 ? "1" : "0", reach.toPrecision(12)];
  return make("input", { type: "range", min, max, step: String(step), ariaLabel: `${name}, roughly` });
}
