// Which cells are in view. It keeps the whole world in sight until it is moved by hand.
import type { Description, Scene, View } from "../engine/protocol";

/** In pixels along a cell's side. */
const LARGEST_SCALE = 96;
const LARGEST_FITTED_SCALE = 40;
const SMALLEST_SCALE = 2 ** -52;
const MARGIN_PIXELS = 14;

export type Pair = [number, number];

export class Camera {
  /** The point of the grid that is in the middle. */
  centre: Pair = [0, 0];
  scale = 16;
  /** Of the canvas, in CSS pixels. */
  size: Pair = [1, 1];
  /** `z` and `w`. */
  slice: Pair = [0, 0];
  isFitted = true;
  /** The ends of what is kept in sight, on each axis. On an endless one they only grow, so the view is steady. */
  #frame: (Pair | undefined)[] = [];

  fit() {
    this.isFitted = true;
    this.#frame = [];
  }

  follow({ low, high }: Scene["bounds"], { isEndless }: Description) {
    if (!this.isFitted) return;
    let scale = LARGEST_FITTED_SCALE;
    for (const axis of [0, 1] as const) {
      let [from, to] = this.#frame[axis] ?? [low[axis], high[axis]];
      const spare = Math.max(3, (high[axis] - low[axis]) / 6);
      const isNew = !this.#frame[axis] || high[axis] - low[axis] < (to - from) / 64 - 1;
      if (!isEndless[axis]) [from, to] = [low[axis], high[axis]];
      else if (isNew) [from, to] = [low[axis] - spare, high[axis] + spare];
      else if (low[axis] < high[axis] && (low[axis] < from || high[axis] > to)) {
        [from, to] = [Math.min(from, low[axis] - spare), Math.max(to, high[axis] + spare)];
      }
      this.#frame[axis] = [from, to];
      this.centre[axis] = (from + to) / 2;
      scale = Math.min(scale, Math.max(1, this.size[axis] - 2 * MARGIN_PIXELS) / (to - from));
    }
    // Cells of unequal sizes would show as stripes, so whole pixels are worth a little room.
    const pixels = scale * devicePixelRatio;
    this.scale = Math.floor(pixels) > 0.88 * pixels ? Math.floor(pixels) / devicePixelRatio : scale;
  }

  pan(across: number, down: number) {
    this.isFitted = false;
    this.centre = [this.centre[0] - across / this.scale, this.centre[1] - down / this.scale];
  }

  /** The point `about` stays where it is on the canvas. */
  zoom(factor: number, about: Pair = [this.size[0] / 2, this.size[1] / 2]) {
    const fixed = this.toGrid(about);
    this.scale = Math.min(Math.max(this.scale * factor, SMALLEST_SCALE), LARGEST_SCALE);
    const moved = this.toCanvas(fixed);
    this.pan(about[0] - moved[0], about[1] - moved[1]);
  }

  toGrid([x, y]: Pair): Pair {
    const { centre, size, scale } = this;
    return [centre[0] + (x - size[0] / 2) / scale, centre[1] + (y - size[1] / 2) / scale];
  }

  toCanvas([x, y]: Pair): Pair {
    const { centre, size, scale } = this;
    return [(x - centre[0]) * scale + size[0] / 2, (y - centre[1]) * scale + size[1] / 2];
  }

  /** It has a margin, so that a short drag shows cells before the next scene comes. */
  view(): View {
    const [width, height] = this.size;
    const [left, top] = this.toGrid([-width / 8, -height / 8]);
    const [right, bottom] = this.toGrid([width * 1.125, height * 1.125]);
    const most = (side: number) => Math.ceil(side * devicePixelRatio * (this.isFitted ? 1 : 1.25)) + 2;
    return {
      cells: this.isFitted ? null : [Math.floor(left), Math.floor(top), Math.ceil(right), Math.ceil(bottom)],
      pixels: [most(width), most(height)],
      slice: this.slice,
    };
  }
}
