// The open project. The address says where it came from: `#example=`, `#link=` or, from its first edit on, `#work=`.
import { type Engine, messageOf } from "../engine/engine";
import { notify } from "../panels/notices";
import { type Shared, unpack } from "./link";
import { BLANK, bytesOf, type Project } from "./project";
import { type Draft, draft, drafts, keep } from "./shelf";

const FIRST_EXAMPLE = "forest";

export type Opening = Partial<Shared> & { project: Project; draft?: Draft };

/** One project's way to the shelf, which may still be writing when the next is opened. */
type Keeper = { draft?: Draft; unsaved?: Project; writing?: Promise<void> };

export class Work {
  project = BLANK;
  onOpen = (_: Opening) => {};
  onEdit = () => {};
  #keeper: Keeper = {};
  #visits = 0;
  #isVisiting = false;

  constructor(private readonly engine: Engine) {
    addEventListener("hashchange", () => this.visit());
    addEventListener("beforeunload", (event) => this.#keeper.unsaved && event.preventDefault());
  }

  /** Opens what the address names. If that fails, it says why and falls back on the latest work. */
  async visit() {
    const visit = ++this.#visits;
    this.#isVisiting = true;
    const opening = await this.#named(location.hash).catch((error) => {
      notify(messageOf(error), { isError: true });
      return this.project === BLANK ? this.#latest() : undefined;
    });
    if (visit !== this.#visits) return;
    if (opening) await this.#open(opening);
    this.#isVisiting = false;
    this.#showAddress();
  }

  /** Starts another piece of work. */
  async begin(project: Project) {
    if (!(await this.#open({ project }))) return;
    history.pushState(null, "", "#");
    this.#keep();
  }

  edit(changes: Partial<Project>) {
    this.project = { ...this.project, ...changes };
    this.#keep();
    this.onEdit();
  }

  async #named(hash: string): Promise<Opening> {
    const [, kind, value = ""] = /^#(\w+)=(.*)$/s.exec(hash) ?? [];
    if (hash === "") return this.#latest();
    if (kind === "link") return unpack(value);
    if (kind === "example") return this.#example(value);
    if (kind !== "work") throw new Error("This link is damaged: it names no rule.");
    const found = await draft(value);
    if (!found) throw new Error("That work is not in this browser. To send work to another, use Share.");
    return { project: found.project, draft: found };
  }

  async #latest(): Promise<Opening> {
    const [latest] = await drafts().catch(() => []);
    return latest ? { project: latest.project, draft: latest } : this.#example(FIRST_EXAMPLE);
  }

  async #example(name: string): Promise<Opening> {
    const { value } = await this.engine.ask("shipped", { name });
    return { project: { ...BLANK, ...value, name, input: bytesOf(value.input) } };
  }

  async #open(opening: Opening): Promise<boolean> {
    const left = this.#keeper;
    await left.writing;
    if (left.unsaved && !confirm(`“${this.project.name}” could not be kept. Leave it all the same?`))
      return false;
    const kept = left.draft ?? (this.project === BLANK ? (await drafts().catch(() => []))[0] : undefined);
    if (kept && kept.id !== opening.draft?.id) {
      const action = { label: "Go back to it", run: () => location.assign(`#work=${kept.id}`) };
      notify(`“${kept.project.name}” is kept in the gallery, under Your work.`, { action });
    }
    this.project = opening.project;
    this.#keeper = { draft: opening.draft };
    this.onOpen(opening);
    return true;
  }

  #keep() {
    const keeper = this.#keeper;
    keeper.unsaved = this.project;
    keeper.writing ??= this.#write(keeper)
      .catch(() =>
        notify("This browser cannot keep your work. Download the rule, or share it.", { isError: true }),
      )
      .finally(() => {
        keeper.writing = undefined;
      });
  }

  async #write(keeper: Keeper) {
    for (let project = keeper.unsaved; project; project = keeper.unsaved) {
      const earlier = keeper.draft;
      keeper.draft = await keep(project, earlier);
      if (keeper.unsaved === project) keeper.unsaved = undefined;
      if (keeper.draft.id !== earlier?.id && !this.#isVisiting) this.#showAddress();
    }
  }

  #showAddress() {
    if (this.#keeper.draft) history.replaceState(null, "", `#work=${this.#keeper.draft.id}`);
  }
}
