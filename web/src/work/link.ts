// A project in the part of an address that no server sees: a line of JSON and then the input, in zlib and base64url.
import * as v from "valibot";
import { bareSchema, MOST_INPUT_BYTES, type Project, stepSchema } from "./project";

/** Some browsers take no more in an address. */
const MOST_CHARS = 1_000_000;

const headSchema = v.object({
  version: v.literal(1),
  project: bareSchema,
  step: stepSchema,
  speed: stepSchema,
});

export type Shared = { project: Project; step: number; speed: number };

export async function pack({ project: { input, ...project }, step, speed }: Shared): Promise<string> {
  const whole = new Blob([JSON.stringify({ version: 1, project, step, speed }), "\n", input]);
  const packed = await new Response(
    whole.stream().pipeThrough(new CompressionStream("deflate")),
  ).arrayBuffer();
  if ((packed.byteLength * 4) / 3 > MOST_CHARS || whole.size > MOST_INPUT_BYTES) {
    throw new Error("This is too large for a link. Download the rule, and send it with its input.");
  }
  const text = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  return text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export async function unpack(text: string): Promise<Shared> {
  try {
    const packed = Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) =>
      c.charCodeAt(0),
    );
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    const bytes = new Uint8Array(await new Response(stream.pipeThrough(capped())).arrayBuffer());
    const end = bytes.indexOf(10);
    const head = v.parse(headSchema, JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))));
    return { ...head, project: { ...head.project, input: bytes.slice(end + 1) } };
  } catch (cause) {
    throw new Error("This link is damaged, perhaps cut short when it was copied. Ask for it again.", {
      cause,
    });
  }
}

/** Fails once more has passed than any link holds. */
function capped(): TransformStream<Uint8Array, Uint8Array> {
  let total = 0;
  return new TransformStream({
    transform(chunk, next) {
      total += chunk.length;
      if (total > MOST_INPUT_BYTES) throw new RangeError("too much for a link");
      next.enqueue(chunk);
    },
  });
}
