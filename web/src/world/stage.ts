// The canvas: its camera, its cursor, and what pointers and keys do on it.
import { find, say } from "../dom";
import type { Answer } from "../engine/engine";
import type { Description, Scene } from "../engine/protocol";
import type { Cell } from "../work/project";
import { Camera, type Pair } from "./camera";
import { Picture } from "./picture";

const ARROWS: Record<string, Pair> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
/** A press that moves no further than this is a click. */
const CLICK_PIXELS = 5;
const PAN_PIXELS = 60;
const ZOOM = Math.SQRT2;
/** From afar, a short drag crosses more cells than anyone means to paint. */
const MOST_LINE_CELLS = 2000;

export class Stage {
  readonly camera = new Camera();
  /** The view has changed. */
  onMove = () => {};
  onPick = (_: Cell) => {};
  onPaint = (_cells: Cell[], _isNewStroke: boolean) => {};

  readonly #canvas = find<HTMLCanvasElement>("canvas");
  readonly #context = this.#canvas.getContext("2d") as CanvasRenderingContext2D;
  readonly #buffer = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
  #picture: Picture | undefined;
  #cursor: Pair | undefined;
  #isPainting = false;
  /** Where each pointer that is down last was, and how far they have come. */
  #pointers = new Map<number, Pair>();
  #travel = 0;
  #frame = 0;

  constructor() {
    const canvas = this.#canvas;
    new ResizeObserver(() => this.#resize()).observe(canvas);
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#drag(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#release(event);
    canvas.onkeydown = (event) => this.#key(event);
    canvas.onwheel = (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.zoom(2 ** (-pixels / (event.ctrlKey ? 80 : 300)), [event.offsetX, event.offsetY]);
    };
    find("zoom-in").onclick = () => this.zoom(ZOOM);
    find("zoom-out").onclick = () => this.zoom(1 / ZOOM);
    find("fit").onclick = () => this.fit();
    for (const axis of [0, 1] as const) {
      const field = find<HTMLInputElement>(`slice-${axis}`);
      field.oninput = () => {
        if (Number.isSafeInteger(field.valueAsNumber)) this.camera.slice[axis] = field.valueAsNumber;
        this.#moved();
      };
    }
  }

  set isPainting(isPainting: boolean) {
    this.#isPainting = isPainting;
    this.#canvas.classList.toggle("painting", isPainting);
  }

  clear() {
    this.#picture = this.#cursor = undefined;
    this.camera.slice = [0, 0];
    for (const axis of [0, 1]) find<HTMLInputElement>(`slice-${axis}`).value = "0";
    this.fit();
  }

  show(scene: Answer<Scene>, description: Description) {
    if (description !== this.#picture?.description) {
      for (const axis of [0, 1] as const) {
        find(`slice-label-${axis}`).hidden = description.dimensions < 3 + axis;
        if (description.dimensions < 3 + axis) this.camera.slice[axis] = 0;
      }
    }
    this.#picture = new Picture(scene, description, this.#buffer);
    this.#redraw();
  }

  fit() {
    this.camera.fit();
    this.#moved();
  }

  zoom(factor: number, about?: Pair) {
    this.camera.zoom(factor, about);
    this.#moved();
  }

  #moved() {
    this.#redraw();
    this.onMove();
  }

  #redraw() {
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    this.#frame = 0;
    this.#context.clearRect(0, 0, this.#canvas.width, this.#canvas.height);
    // The view must hold still under a brush.
    if (this.#picture && this.#pointers.size === 0) {
      this.camera.follow(this.#picture.scene.bounds, this.#picture.description);
    }
    this.#picture?.draw(this.#context, this.camera, this.#cursor);
    say(find("cursor"), this.#cursor?.join(", "));
  }

  #resize() {
    const { clientWidth, clientHeight } = this.#canvas;
    this.camera.size = [clientWidth, clientHeight];
    this.#canvas.width = Math.round(clientWidth * devicePixelRatio);
    this.#canvas.height = Math.round(clientHeight * devicePixelRatio);
    this.#draw();
    this.onMove();
  }

  #cellAt(point: Pair): Pair {
    const [x, y] = this.camera.toGrid(point);
    return [Math.floor(x), this.#picture?.description.dimensions === 1 ? 0 : Math.floor(y)];
  }

  /** Those of some cells that are on the grid, in the slice that is shown. */
  #placed(cells: Pair[]): Cell[] {
    const isThere = (cell: Pair) => this.#picture?.has(cell) && cell.every(Number.isSafeInteger);
    return cells.filter(isThere).map((cell) => [...cell, ...this.camera.slice]);
  }

  #pick(at: Pair) {
    const [cell] = this.#placed([at]);
    this.#cursor = cell && at;
    this.#redraw();
    if (cell) this.onPick(cell);
  }

  #paint(cells: Pair[], isNewStroke: boolean) {
    const placed = this.#placed(cells);
    if (placed.length) this.onPaint(placed, isNewStroke);
  }

  #press(event: PointerEvent) {
    if (event.button > 1) return;
    const at: Pair = [event.offsetX, event.offsetY];
    this.#canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, at);
    this.#travel = this.#pointers.size > 1 ? Infinity : 0;
    if (this.#paints(event)) this.#paint([this.#cellAt(at)], true);
  }

  #paints(event: PointerEvent): boolean {
    return this.#isPainting && event.buttons === 1 && !event.shiftKey && this.#travel < Infinity;
  }

  #drag(event: PointerEvent) {
    const from = this.#pointers.get(event.pointerId);
    if (!from) return;
    const to: Pair = [event.offsetX, event.offsetY];
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.#pointers.set(event.pointerId, to);
    this.#travel += distance(from, to);
    if (other) {
      this.camera.pan((to[0] - from[0]) / 2, (to[1] - from[1]) / 2);
      const between: Pair = [(to[0] + other[0]) / 2, (to[1] + other[1]) / 2];
      this.zoom((distance(to, other) + 1) / (distance(from, other) + 1), between);
    } else if (this.#paints(event)) {
      this.#paint(line(this.#cellAt(from), this.#cellAt(to)), false);
    } else if (this.#travel > CLICK_PIXELS) {
      this.camera.pan(to[0] - from[0], to[1] - from[1]);
      this.#moved();
    }
  }

  #release(event: PointerEvent) {
    const isClick = this.#pointers.delete(event.pointerId) && this.#travel <= CLICK_PIXELS;
    if (isClick && event.type === "pointerup" && !this.#isPainting) {
      this.#pick(this.#cellAt([event.offsetX, event.offsetY]));
    }
  }

  #key(event: KeyboardEvent) {
    const { camera } = this;
    const [arrow, cursor] = [ARROWS[event.key], this.#cursor ?? this.#cellAt(camera.toCanvas(camera.centre))];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (arrow && event.shiftKey) {
      camera.pan(-arrow[0] * PAN_PIXELS, -arrow[1] * PAN_PIXELS);
    } else if (arrow) {
      const next: Pair = [cursor[0] + arrow[0], cursor[1] + arrow[1]];
      this.#cursor = this.#picture?.has(next) ? next : cursor;
      const [x, y] = camera.toCanvas([this.#cursor[0] + 0.5, this.#cursor[1] + 0.5]);
      const [width, height] = camera.size;
      if (x < 0 || y < 0 || x > width || y > height) camera.pan(width / 2 - x, height / 2 - y);
    } else if (event.key === "Enter") {
      this.#cursor = cursor;
      if (this.#isPainting) this.#paint([cursor], true);
      else this.#pick(cursor);
    } else if (event.key === "Escape") {
      this.#cursor = undefined;
    } else {
      return;
    }
    event.preventDefault();
    this.#moved();
  }
}

function distance(a: Pair, b: Pair): number {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

/** The cells after `from`, up to `to`. */
function line(from: Pair, to: Pair): Pair[] {
  const length = Math.min(Math.max(Math.abs(to[0] - from[0]), Math.abs(to[1] - from[1])), MOST_LINE_CELLS);
  const along = (axis: 0 | 1, part: number) => Math.round(from[axis] + (to[axis] - from[axis]) * part);
  return Array.from({ length }, (_, index) => [
    along(0, (index + 1) / length),
    along(1, (index + 1) / length),
  ]);
}
