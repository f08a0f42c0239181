// Draws a scene on a canvas, as the camera sees it.
import { css, inkOn } from "../dom";
import type { Answer } from "../engine/engine";
import type { Description, Scene } from "../engine/protocol";
import type { Camera, Pair } from "./camera";

/** The pixels along a cell's side from which lines, and characters, are drawn. */
const LINES_FROM = 9;
const CHARACTERS_FROM = 15;

type Context = CanvasRenderingContext2D;
/** Left, top, right and bottom. */
type Sides = [number, number, number, number];

export class Picture {
  readonly scene: Scene;
  readonly #glyphs: Uint32Array;

  /** `buffer` is given a pixel for each of the raster's. */
  constructor(
    { value, bytes }: Answer<Scene>,
    readonly description: Description,
    private readonly buffer: Context,
  ) {
    this.scene = value;
    const glyphs = new Uint32Array(bytes.buffer);
    this.#glyphs = glyphs;
    if (!value.raster) return;
    const { width, height } = value.raster;
    const channels = value.colours.flatMap((colour) => [colour >> 16, colour >> 8, colour, 255]);
    const [palette, pixels] = [
      new Uint32Array(Uint8Array.from(channels).buffer),
      new Uint32Array(glyphs.length),
    ];
    for (let at = 0; at < pixels.length; at++) pixels[at] = palette[glyphs[at] as number] as number;
    if (buffer.canvas.width !== width || buffer.canvas.height !== height) {
      Object.assign(buffer.canvas, { width, height });
    }
    buffer.putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), width, height), 0, 0);
  }

  /** Whether a column and a row are on the grid. */
  has(cell: Pair): boolean {
    const { low, high } = this.scene.bounds;
    // What is above a line is its past.
    if (this.description.dimensions === 1 && cell[1] !== 0) return false;
    const isWithin = (axis: 0 | 1) => low[axis] <= cell[axis] && cell[axis] < high[axis];
    return ([0, 1] as const).every((axis) => this.description.isEndless[axis] || isWithin(axis));
  }

  draw(context: Context, camera: Camera, cursor?: Pair) {
    const { raster, colours, background } = this.scene;
    const ground = colours[background] ?? 0;
    const box = (sides: Sides) => boxOf(camera, sides);
    const visible = this.#visible(camera);
    context.save();
    context.beginPath();
    context.rect(...box(visible));
    context.strokeStyle = "#80808055";
    context.lineWidth = 2;
    context.stroke();
    context.fillStyle = css(ground);
    context.fill();
    // The last pixels of a halved raster reach beyond the grid.
    context.clip();
    if (raster) {
      const { left, top, width, height, side } = raster;
      context.imageSmoothingEnabled = camera.scale * side * devicePixelRatio < 1;
      context.drawImage(this.buffer.canvas, ...box([left, top, left + width * side, top + height * side]));
    }
    if (camera.scale >= LINES_FROM) {
      const [left, top, width, height] = box(visible);
      context.fillStyle = "#80808024";
      for (let column = 1; column < visible[2] - visible[0]; column++) {
        context.fillRect(box([visible[0] + column, 0, 0, 0])[0], top, 1, height);
      }
      for (let row = 1; row < visible[3] - visible[1]; row++) {
        context.fillRect(left, box([0, visible[1] + row, 0, 0])[1], width, 1);
      }
    }
    if (camera.scale >= CHARACTERS_FROM) this.#letter(context, camera, visible);
    context.restore();
    if (cursor) {
      const [left, top, width, height] = box([...cursor, cursor[0] + 1, cursor[1] + 1]);
      for (const [ink, thickness] of [
        ["#000", 4],
        ["#fff", 2],
      ] as const) {
        context.strokeStyle = ink;
        context.lineWidth = thickness * devicePixelRatio;
        context.strokeRect(left - 2, top - 2, width + 4, height + 4);
      }
    }
  }

  /** The cells of the grid that are on the canvas. */
  #visible(camera: Camera): Sides {
    const { low, high } = this.scene.bounds;
    const [first, last] = [camera.toGrid([0, 0]), camera.toGrid(camera.size)];
    const ends = (axis: 0 | 1): Pair => {
      const [from, to] = [Math.floor(first[axis]), Math.ceil(last[axis])];
      const within = (at: number) => Math.min(Math.max(at, low[axis]), high[axis]);
      return this.description.isEndless[axis] ? [from, to] : [within(from), within(to)];
    };
    const [[left, right], [top, bottom]] = [ends(0), ends(1)];
    return [left, top, right, bottom];
  }

  /** Where there are several kinds of cell and the file gives them no colours, their characters say more. */
  #letter(context: Context, camera: Camera, [left, top, right, bottom]: Sides) {
    const { raster, colours, isColoured, background } = this.scene;
    if (raster?.side !== 1 || this.description.legend.length <= 2) return;
    const characters = [...this.scene.characters];
    context.font = `500 ${0.6 * camera.scale * devicePixelRatio}px ui-monospace, monospace`;
    context.textAlign = "center";
    context.textBaseline = "middle";
    context.globalAlpha = 0.7;
    for (let y = Math.max(top, raster.top); y < Math.min(bottom, raster.top + raster.height); y++) {
      for (let x = Math.max(left, raster.left); x < Math.min(right, raster.left + raster.width); x++) {
        const glyph = this.#glyphs[(y - raster.top) * raster.width + x - raster.left] ?? background;
        if (glyph === background || isColoured[glyph]) continue;
        const [across, down] = boxOf(camera, [x + 0.5, y + 0.54, 0, 0]);
        context.fillStyle = inkOn(colours[glyph] ?? 0);
        context.fillText(characters[glyph] ?? "", across, down);
      }
    }
  }
}

/** The left, top, width and height of some cells, in whole pixels of the screen. */
function boxOf(camera: Camera, [left, top, right, bottom]: Sides): Sides {
  const pixel = (point: Pair) =>
    camera.toCanvas(point).map((at) => Math.round(at * devicePixelRatio)) as Pair;
  const [from, to] = [pixel([left, top]), pixel([right, bottom])];
  return [...from, to[0] - from[0], to[1] - from[1]];
}
