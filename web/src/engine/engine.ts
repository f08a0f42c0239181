// The engine in a worker. Whatever it is doing, `stop` ends it, and the next request starts another.
import { XzReadableStream } from "xz-decompress";
import packed from "../generated/engine.xz?url";
import type { Asks, Bytes, FromWorker, News, ToWorker } from "./protocol";

/** Compiled once, for all workers. */
export const compiled = fetch(packed).then(({ ok, body, status }) => {
  if (!ok || !body) throw new Error(`the host answered ${status}`);
  const headers = { "Content-Type": "application/wasm" };
  return WebAssembly.compileStreaming(new Response(new XzReadableStream(body), { headers }));
});

/** The worker was ended, and all that it held is gone. */
export class Ended extends Error {}
/** It was ended on purpose. */
export class Stopped extends Ended {}

export type Answer<T> = { value: T; bytes: Bytes };

type Call = {
  resolve(answer: Answer<never>): void;
  reject(error: Error): void;
  listen?(news: Answer<News>): void;
};

export class Engine {
  #worker: Worker | undefined;
  /** In the order in which they will be answered. */
  #calls: Call[] = [];

  get isBusy(): boolean {
    return this.#calls.length > 0;
  }

  ask<K extends keyof Asks>(
    ask: K,
    question: Asks[K][0],
    bytes: Bytes = new Uint8Array(),
    listen?: Call["listen"],
  ): Promise<Answer<Asks[K][1]>> {
    const worker = this.#worker ?? this.#start();
    const request = JSON.stringify({ [ask]: question }, wellFormed);
    return new Promise((resolve, reject) => {
      this.#calls.push({ resolve, reject, listen });
      compiled.then((module) => worker.postMessage({ module, request, bytes } satisfies ToWorker), reject);
    });
  }

  stop(reason: Ended = new Stopped()) {
    this.#worker?.terminate();
    this.#worker = undefined;
    for (const call of this.#calls.splice(0)) call.reject(reason);
  }

  #start(): Worker {
    const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
    worker.onerror = () => this.stop(new Ended("error: the engine could not be started; reload the page"));
    worker.onmessage = ({ data: { kind, text, bytes } }: MessageEvent<FromWorker>) => {
      if (worker !== this.#worker) return;
      if (kind === "crash") this.stop(new Ended(text));
      else if (kind === "refusal") this.#calls.shift()?.reject(new Error(text));
      else if (kind === "news") this.#calls[0]?.listen?.({ value: JSON.parse(text), bytes });
      else this.#calls.shift()?.resolve({ value: JSON.parse(text) as never, bytes });
    };
    this.#worker = worker;
    return worker;
  }
}

/** Half of a surrogate pair has no UTF-8. */
function wellFormed(_: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
