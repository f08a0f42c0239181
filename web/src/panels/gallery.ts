// The shipped rules, and the work that is kept.
import pictures from "virtual:pictures";
import { find, make } from "../dom";
import { Engine } from "../engine/engine";
import type { Group } from "../engine/protocol";
import { type Draft, discard, drafts } from "../work/shelf";

export class Gallery {
  readonly #engine = new Engine();
  readonly #dialog = find<HTMLDialogElement>("gallery");
  readonly #filter = find<HTMLInputElement>("filter");
  readonly #watcher = new IntersectionObserver((entries) => this.#paint(entries), {
    root: find("gallery-body"),
    rootMargin: "300px",
  });
  #shipped: Promise<void> | undefined;

  constructor() {
    find("open-gallery").onclick = () => this.open();
    this.#filter.oninput = () => this.#narrow();
    this.#dialog.addEventListener("click", ({ target }) => {
      if (target instanceof Element && target.closest("a")) this.#dialog.close();
    });
  }

  async open() {
    this.#dialog.showModal();
    this.#shipped ??= this.#engine.ask("gallery", {}).then(({ value }) => {
      find("shipped").append(...value.map((group) => this.#group(group)));
    });
    find("drafts").replaceChildren(...(await drafts().catch(() => [])).map((draft) => this.#draft(draft)));
    await this.#shipped;
    this.#narrow();
  }

  #group({ heading, rules }: Group): HTMLElement {
    const cards = rules.map(({ name, description }) => {
      const [picture, file] = [make("img", { alt: "", loading: "lazy" }), pictures[name]];
      if (file) {
        picture.src = file;
      } else {
        picture.dataset.name = name;
        this.#watcher.observe(picture);
      }
      const words = [make("strong", {}, name), make("span", {}, description)];
      return make("li", {}, make("a", { href: `#example=${name}`, className: "card" }, picture, ...words));
    });
    return make("section", {}, make("h3", {}, heading), make("ul", { className: "cards" }, ...cards));
  }

  #draft({ id, edited, project: { name } }: Draft): HTMLElement {
    const when = new Date(edited).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    const link = make("a", { href: `#work=${id}` }, make("strong", {}, name), make("span", {}, when));
    const remove = make("button", { ariaLabel: `Delete ${name}` }, "Delete");
    const item = make("li", { className: "draft" }, link, remove);
    remove.onclick = async () => {
      if (!confirm(`Delete “${name}” for good?`)) return;
      await discard(id);
      item.remove();
      this.#narrow();
    };
    return item;
  }

  /** For the rules whose picture in the manual is missing or too large. */
  async #paint(entries: IntersectionObserverEntry[]) {
    for (const { target, isIntersecting } of entries) {
      if (!isIntersecting || !(target instanceof HTMLImageElement)) continue;
      this.#watcher.unobserve(target);
      const { bytes } = await this.#engine.ask("thumbnail", { name: target.dataset.name ?? "" });
      target.src = URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
    }
  }

  #narrow() {
    const words = this.#filter.value.toLowerCase().split(/\s+/);
    for (const item of this.#dialog.querySelectorAll("li")) {
      item.hidden = !words.every((word) => item.textContent.toLowerCase().includes(word));
    }
    for (const section of this.#dialog.querySelectorAll("section")) {
      section.hidden = !section.querySelector("li:not([hidden])");
    }
    find("no-match").hidden = this.#dialog.querySelector("section:not([hidden])") !== null;
  }
}
