// What a worker can be asked, and what it answers. `src/tools/playground` is the other side.
import type { Cell, Project } from "../work/project";

/** As in the language server's protocol: from 0, in units of UTF-16. */
export type Position = { line: number; character: number };
export type Range = { start: Position; end: Position };
export type Edit = { range: Range; newText: string };

export type Example = { name: string; input: string; params: Record<string, string>; seed: string };

export type Analysis = {
  diagnostics: { range: Range; severity: 1 | 2; message: string; fix: Edit | null }[];
  highlights: { range: Range; class: string }[];
  /** Null if the file does not parse. */
  examples: Example[] | null;
};

/** The language server's topics that the editor uses, each with its answer. */
export type Topics = {
  completion: { label: string; kind: number; detail: string | null }[];
  hover: { range: Range; contents: { value: string } } | null;
  definition: { range: Range } | null;
  formatting: Edit[];
};

export type Param = { name: string; value: string; default: string };

/** What stays the same from step to step. */
export type Description = {
  firstStep: number;
  /** Whether the world is the last one still, up to some strokes. */
  isContinued: boolean;
  params: Param[];
  seed: string;
  rules: string[];
  stepped: string | null;
  dimensions: number;
  isEndless: [boolean, boolean, boolean, boolean];
  /** What each entry sets. They are the first of a scene's glyphs. */
  legend: string[];
  measures: string[];
  warnings: string[];
};

export type View = {
  /** The left, top, right and bottom of the cells in view, or null for all. */
  cells: [number, number, number, number] | null;
  pixels: [number, number];
  slice: [number, number];
};

/** A step, and then each measure. */
export type Sample = [number, ...(number | null)[]];

/** Its bytes are the raster: a glyph's number for each pixel, which covers `side` by `side` cells. */
export type Scene = {
  step: number;
  /** Why the next step cannot be taken. */
  failure: string | null;
  samples: Sample[];
  bounds: { low: Cell; high: Cell };
  characters: string;
  /** For each glyph, as 0xRRGGBB. */
  colours: number[];
  /** Whether the rule file chose that colour. */
  isColoured: boolean[];
  background: number;
  raster: { left: number; top: number; width: number; height: number; side: number } | null;
};

export type Export = "png" | "rle" | "save" | { gif: { steps: number; every: number } };

/** What a run prints. The bytes of a `show` are a PNG. */
export type News =
  | { kind: "report"; name: string; value: string; time: number }
  | { kind: "print"; text: string }
  | { kind: "show" };

export type Group = { heading: string; rules: { name: string; description: string }[] };

/** A project's input travels beside it, as bytes. */
type Bare = { project: Omit<Project, "input"> };

/** Each request, and its answer. */
export type Asks = {
  gallery: [object, Group[]];
  shipped: [{ name: string }, Omit<Example, "name"> & { rules: string }];
  thumbnail: [{ name: string }, object];
  recognise: [{ name: string }, { isInput: boolean; rules: string | null; named?: string | null }];
  analyse: [{ text: string }, Analysis];
  language: [{ text: string; topic: keyof Topics; question: { position: Position } }, unknown];
  open: [Bare, Description];
  seek: [{ step: number; patience: number; view: View }, Scene];
  explain: [{ cell: Cell }, string];
  export: [{ format: Export }, { warning: string | null }];
  run: [Bare, { time: number; leftOut: number }];
  test: [Bare, number];
};

export type Bytes = Uint8Array<ArrayBuffer>;

export type ToWorker = { module: WebAssembly.Module; request: string; bytes: Bytes };

/** After a crash, the worker's memory cannot be trusted. */
export type FromWorker = { kind: "news" | "answer" | "refusal" | "crash"; text: string; bytes: Bytes };
