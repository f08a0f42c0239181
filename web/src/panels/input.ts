// The input: typed, pasted, taken from one of the rule's examples, or opened from a file.
import { find, make, say } from "../dom";
import { type Engine, messageOf } from "../engine/engine";
import type { Example } from "../engine/protocol";
import { BLANK, bytesOf, MOST_INPUT_BYTES, MOST_RULE_CHARS, type Project } from "../work/project";
import type { Work } from "../work/work";
import { notify } from "./notices";

/** A longer text makes a text area slow. */
const MOST_SHOWN_BYTES = 256 << 10;

export class Input {
  /** The input is a new one, and no edit of the last. */
  onReplace = () => {};
  readonly #area = find<HTMLTextAreaElement>("input");
  readonly #examples = find<HTMLSelectElement>("examples");

  constructor(
    private readonly work: Work,
    private readonly engine: Engine,
  ) {
    const picker = find<HTMLInputElement>("picker");
    this.#area.oninput = () => work.edit({ input: bytesOf(this.#area.value) });
    this.#area.onpaste = (event) => {
      const input = bytesOf(event.clipboardData?.getData("text") ?? "");
      if (input.length <= MOST_SHOWN_BYTES) return;
      event.preventDefault();
      this.#openFiles([new File([input], "pasted")]);
    };
    find("open-file").onclick = () => picker.click();
    find("clear-input").onclick = () => this.#replace({ input: BLANK.input, inputName: "" });
    picker.onchange = () => {
      this.#openFiles([...(picker.files ?? [])]);
      picker.value = "";
    };
    this.#acceptDrops();
  }

  show() {
    const { input, inputName } = this.work.project;
    const text = asText(input);
    this.#area.value = text ?? "";
    this.#area.hidden = text === undefined;
    say(find("input-file"), text === undefined ? `A file of ${input.length.toLocaleString("en")} bytes` : "");
    say(find("input-name"), inputName);
  }

  offer(examples: Example[]) {
    const options = examples.map(({ name }) => make("option", {}, name.replace(/^example `(.*)`$/s, "$1")));
    this.#examples.replaceChildren(make("option", { hidden: true }, "Examples"), ...options);
    this.#examples.hidden = find("test").hidden = examples.length === 0;
    this.#examples.onchange = () => {
      const example = examples[this.#examples.selectedIndex - 1];
      this.#examples.selectedIndex = 0;
      if (!example) return;
      this.#replace({
        input: bytesOf(example.input),
        inputName: "",
        params: example.params,
        seed: example.seed,
      });
    };
  }

  #replace(changes: Partial<Project>) {
    const before = this.work.project;
    this.work.edit({ ...changes, strokes: [] });
    this.show();
    this.onReplace();
    if (before.input.length === 0 && before.strokes.length === 0) return;
    const run = () => this.work.begin(before);
    notify("The input was replaced.", { action: { label: "Bring back the last", run } });
  }

  #acceptDrops() {
    const hasFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files");
    addEventListener("dragover", (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      find("drop").hidden = false;
    });
    addEventListener("dragleave", (event) => {
      find("drop").hidden ||= !event.relatedTarget;
    });
    addEventListener("drop", (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      find("drop").hidden = true;
      this.#openFiles([...(event.dataTransfer?.files ?? [])]);
    });
  }

  /** A rule file, an input, or one of each. */
  async #openFiles(files: File[]) {
    try {
      const read = await Promise.all(files.slice(0, 3).map((file) => this.#read(file)));
      const [inputs, rules] = [read.filter((file) => file.isInput), read.filter((file) => !file.isInput)];
      if (inputs.length > 1 || rules.length > 1)
        throw new Error("Open one rule file and one input at a time.");
      const [[input], [rule]] = [inputs, rules];
      const changes = input && { input: input.bytes, inputName: input.name };
      if (rule?.rules) {
        await this.work.begin({ ...BLANK, ...changes, name: stem(rule.name), rules: rule.rules });
      } else if (input && changes) {
        this.#replace(changes);
        const { named, rules } = input;
        if (!named || !rules || rules === this.work.project.rules) return;
        const run = () => this.work.begin({ ...BLANK, ...changes, name: stem(input.name), rules });
        notify(`This pattern names the rule \`${named}\`.`, {
          action: { label: "Open it with that rule", run },
        });
      }
    } catch (error) {
      notify(messageOf(error), { isError: true });
    }
  }

  async #read(file: File) {
    const tooLarge = (most: number) => new Error(`${file.name} is too large: the most is ${most >> 20} MB.`);
    if (file.size > MOST_INPUT_BYTES) throw tooLarge(MOST_INPUT_BYTES);
    if (file.size === 0) throw new Error(`${file.name} is empty.`);
    const bytes = new Uint8Array(await file.arrayBuffer());
    const { value } = await this.engine.ask("recognise", { name: file.name }, bytes);
    if ((value.rules?.length ?? 0) > MOST_RULE_CHARS) throw tooLarge(MOST_RULE_CHARS);
    return { ...value, name: file.name, bytes };
  }
}

function stem(name: string): string {
  return name.replace(/(?<=.)\..*/s, "");
}

/** The bytes as text, if they can be edited as that. */
function asText(bytes: Uint8Array): string | undefined {
  if (bytes.length > MOST_SHOWN_BYTES || bytes.includes(0)) return undefined;
  const text = new TextDecoder().decode(bytes);
  return text.includes("\ufffd") ? undefined : text;
}
