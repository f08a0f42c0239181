// Runs the whole file in a worker of its own, and lists what it reports.
import { find, make, say } from "../dom";
import { type Answer, Engine, messageOf, Stopped } from "../engine/engine";
import type { News } from "../engine/protocol";
import { request } from "../work/project";
import type { Work } from "../work/work";

/** In milliseconds, from the last edit to a run. */
const QUIET = 300;

export class Reports {
  readonly #engine = new Engine();
  readonly #panel = find("reports-panel");
  readonly #list = find("reports");
  #timer: ReturnType<typeof setTimeout> | undefined;
  #runs = 0;

  constructor(private readonly work: Work) {
    find("run").onclick = () => this.run();
    find("stop-run").onclick = () => this.#engine.stop();
    find("test").onclick = () =>
      this.#start(async () => {
        const { value: count } = await this.#engine.ask("test", ...request(this.work.project));
        this.#note(count === 1 ? "The example holds." : `All ${count} examples hold.`);
        return "";
      });
  }

  /** Marks the reports as those of an earlier project, and ends their run. */
  outdate() {
    this.#runs++;
    clearTimeout(this.#timer);
    if (this.#engine.isBusy) this.#engine.stop();
    this.#panel.dataset.state = "stale";
    find("run-time").textContent = "";
  }

  clear() {
    this.outdate();
    this.#empty();
  }

  runSoon() {
    this.outdate();
    this.#timer = setTimeout(() => this.run(), QUIET);
  }

  run() {
    this.#start(async () => {
      const { value } = await this.#engine.ask("run", ...request(this.work.project), (news) =>
        this.#add(news),
      );
      if (value.leftOut) this.#note(`${value.leftOut.toLocaleString("en")} more are left out.`);
      if (!this.#list.hasChildNodes()) this.#note("This file reports nothing.");
      return duration(value.time);
    });
  }

  /** `job` gives the words for the heading. */
  async #start(job: () => Promise<string>) {
    this.clear();
    const run = this.#runs;
    this.#panel.dataset.state = "running";
    const [state, words] = await job().then(
      (words) => ["done", words],
      (error) => (error instanceof Stopped ? ["stopped", "stopped"] : ["failed", messageOf(error)]),
    );
    if (run !== this.#runs) return;
    this.#panel.dataset.state = state;
    if (state === "failed") say(find("run-error"), words);
    else find("run-time").textContent = words ?? "";
  }

  #empty() {
    for (const picture of this.#list.querySelectorAll("img")) URL.revokeObjectURL(picture.src);
    this.#list.replaceChildren();
    say(find("run-error"), "");
  }

  #note(text: string) {
    this.#list.append(make("li", { className: "note" }, text));
  }

  #add({ value: news, bytes }: Answer<News>) {
    const part = (className: string, text: string) => make("span", { className }, text);
    const item = make("li", { className: news.kind });
    if (news.kind === "report") {
      item.append(part("name", news.name), part("value", news.value), part("time", duration(news.time)));
    } else if (news.kind === "print") {
      item.append(news.text);
    } else {
      const src = URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
      item.append(make("img", { src, alt: "The world, as the file shows it" }));
    }
    this.#list.append(item);
  }
}

function duration(milliseconds: number): string {
  if (milliseconds >= 1000) return `${(milliseconds / 1000).toFixed(2)} s`;
  return `${milliseconds.toFixed(milliseconds < 100 ? 1 : 0)} ms`;
}
