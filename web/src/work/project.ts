// A rule, its input and its settings: all that a link carries and a reload keeps.
import * as v from "valibot";

export const MOST_INPUT_BYTES = 32 << 20;
export const MOST_RULE_CHARS = 2 << 20;

const whole = v.pipe(v.number(), v.safeInteger());
export const stepSchema = v.pipe(whole, v.minValue(0));
const name = v.pipe(v.string(), v.maxLength(255));
const cell = v.strictTuple([whole, whole, whole, whole]);
const character = v.pipe(
  v.string(),
  v.check((text) => [...text].length === 1),
);

/** All but the input, which is bytes. */
export const bareSchema = v.object({
  name,
  rules: v.pipe(v.string(), v.maxLength(MOST_RULE_CHARS)),
  inputName: name,
  params: v.record(v.string(), v.string()),
  seed: name,
  stepped: name,
  strokes: v.array(v.object({ step: stepSchema, character, cells: v.array(cell) })),
});

export type Cell = v.InferOutput<typeof cell>;
export type Project = v.InferOutput<typeof bareSchema> & { input: Uint8Array<ArrayBuffer> };

export const BLANK: Project = {
  name: "untitled",
  rules: "",
  inputName: "",
  input: new Uint8Array(),
  params: {},
  seed: "",
  stepped: "",
  strokes: [],
};

export function bytesOf(text: string): Project["input"] {
  return new TextEncoder().encode(text);
}

/** The arguments of a request about a project. */
export function request({ input, ...project }: Project) {
  return [{ project }, input] as const;
}

/** Adds cells to the last stroke or starts another. Strokes at later steps belonged to another future. */
export function withCells(project: Project, step: number, character: string, cells: Cell[], isNew: boolean) {
  const strokes = project.strokes.filter((stroke) => stroke.step <= step);
  const last = strokes.at(-1);
  const earlier = !isNew && last?.step === step && last.character === character ? strokes.pop() : undefined;
  return [...strokes, { step, character, cells: [...(earlier?.cells ?? []), ...cells] }];
}
