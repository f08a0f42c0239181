// Finding and making elements. Strings only ever become text nodes, so nobody's text is taken for markup.

export function find<T extends HTMLElement = HTMLElement>(id: string): T {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found as T;
}

type Child = Node | string | false;

export function make<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  properties: Partial<Omit<HTMLElementTagNameMap[K], "innerHTML" | "outerHTML">> = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== false));
  return element;
}

/** Shows a text, or hides the element if there is none. */
export function say(element: HTMLElement, text: string | null | undefined) {
  element.hidden = !text;
  if (element.textContent !== (text ?? "")) element.textContent = text ?? "";
}

/** A message of the engine's, in which `backticks` mark code. */
export function prose(text: string): Child[] {
  return text.split("`").map((part, index) => (index % 2 ? make("code", {}, part) : part));
}

export function css(colour: number): string {
  return `#${colour.toString(16).padStart(6, "0")}`;
}

/** Black or white, whichever shows on a colour. */
export function inkOn(colour: number): string {
  return 3 * (colour >> 16) + 6 * ((colour >> 8) & 255) + (colour & 255) > 1280 ? "#000" : "#fff";
}
