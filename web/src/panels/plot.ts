// The measures of the steps that have been seen.
import uPlot from "uplot";
import { find, make } from "../dom";
import type { Sample } from "../engine/protocol";

const MOST_SAMPLES = 2000;
/** In milliseconds. A plot is dearer to draw than a world. */
const REDRAW_EVERY = 120;
const COLOURS = ["#3b8fe0", "#e8892b", "#2fa866", "#e0525a", "#9a70e0", "#1fa9b0", "#d862a8", "#a08a20"];
const AXIS = { stroke: "#7d8594", font: "11px Inter, sans-serif", ticks: { show: false }, gap: 4 };

export class Plot {
  readonly #holder = find("plot");
  #chart: uPlot | undefined;
  #names: string[] = [];
  #values: HTMLElement[] = [];
  #samples: Sample[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor() {
    new ResizeObserver(() => this.#chart?.setSize(this.#size())).observe(this.#holder);
  }

  /** Starts again, for a world with these measures. */
  start(names: string[]) {
    this.#samples = [];
    if (names.join() === this.#names.join()) return;
    this.#names = names;
    this.#chart?.destroy();
    const colour = (index: number) => COLOURS[index % COLOURS.length] as string;
    const options: uPlot.Options = {
      ...this.#size(),
      padding: [10, 20, 4, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false } },
      scales: { x: { time: false } },
      axes: [
        { ...AXIS, size: 24, space: 70, grid: { show: false }, values: ticks, filter: wholeSteps },
        { ...AXIS, size: 46, space: 26, grid: { stroke: "#8080802a", width: 1 }, values: ticks },
      ],
      series: [
        {},
        ...names.map((_, index) => ({ stroke: colour(index), width: 1.5, points: { show: isShort } })),
      ],
      hooks: { setCursor: [() => this.#label()] },
    };
    this.#chart = new uPlot(options, [[]], this.#holder);
    this.#values = names.map(() => make("b"));
    find("measures").replaceChildren(...names.map((name, index) => this.#key(name, index, colour(index))));
  }

  /** Samples of later steps are dropped, as the world may now go another way. */
  add(samples: Sample[]) {
    const first = samples[0]?.[0] ?? Infinity;
    this.#samples.length = this.#samples.findLastIndex(([step]) => step < first) + 1;
    this.#samples.push(...samples);
    if (this.#samples.length > MOST_SAMPLES) this.#thin();
    this.#timer ??= setTimeout(() => this.#draw(), REDRAW_EVERY);
  }

  /** Keeps samples that are evenly spread, and the last. */
  #thin() {
    const [first, last] = [this.#samples[0]?.[0] ?? 0, this.#samples.at(-1)?.[0] ?? 0];
    const part = (sample?: Sample) =>
      sample && Math.ceil(((sample[0] - first) / (last - first)) * (MOST_SAMPLES / 2));
    this.#samples = this.#samples.filter((sample, index, all) => part(sample) !== part(all[index + 1]));
  }

  #draw() {
    this.#timer = undefined;
    const column = (index: number) => this.#samples.map((sample) => sample[index] ?? null);
    this.#chart?.setData([
      this.#samples.map(([step]) => step),
      ...this.#names.map((_, index) => column(index + 1)),
    ]);
    this.#label();
  }

  /** The values under the pointer, or else the latest. */
  #label() {
    const sample = this.#samples.at(this.#chart?.cursor.idx ?? -1);
    for (const [index, element] of this.#values.entries()) {
      const value = sample?.[index + 1];
      const digits = Number.isInteger(value) ? {} : { maximumSignificantDigits: 4 };
      element.textContent = value?.toLocaleString("en", digits) ?? "–";
    }
  }

  #key(name: string, index: number, colour: string): HTMLElement {
    const box = make("input", { type: "checkbox", checked: true });
    box.style.color = colour;
    box.onchange = () => this.#chart?.setSeries(index + 1, { show: box.checked });
    return make("label", {}, box, name, this.#values[index] ?? "");
  }

  #size() {
    return { width: this.#holder.clientWidth, height: this.#holder.clientHeight };
  }
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

function ticks(_: uPlot, values: (number | null)[]): string[] {
  return values.map((value) => (value === null ? "" : compact.format(value)));
}

/** One sample makes no line. */
function isShort(chart: uPlot): boolean {
  return chart.data[0].length < 2;
}

function wholeSteps(_: uPlot, values: number[]): (number | null)[] {
  return values.map((value) => (Number.isInteger(value) ? value : null));
}
