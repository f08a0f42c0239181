// Hands each request to the wasm module, and posts back what that tells.
import init, { ask } from "../generated/engine";
import type { FromWorker, ToWorker } from "./protocol";

let ready: Promise<unknown> | undefined;
let panic: string | undefined;

function tell(kind: FromWorker["kind"] | "panic", text: string, view: Uint8Array) {
  if (kind === "panic") {
    panic = text;
    return;
  }
  const bytes = view.slice();
  self.postMessage({ kind, text, bytes } satisfies FromWorker, { transfer: [bytes.buffer] });
}

function cause(error: unknown): string {
  if (panic) return `the engine failed: ${panic}`;
  // An allocation that fails does not panic: it traps.
  if (error instanceof WebAssembly.RuntimeError) return "this needs more memory than the playground has";
  if (/call stack|recursion/i.test(String(error))) return "this nests too deeply for the browser's stack";
  return `the engine failed: ${error}`;
}

Object.assign(self, { tell });

self.onmessage = async ({ data }: MessageEvent<ToWorker>) => {
  try {
    ready ??= init({ module_or_path: data.module });
    await ready;
    ask(data.request, data.bytes);
  } catch (error) {
    tell("crash", `error: ${cause(error)}`, new Uint8Array());
  }
};
