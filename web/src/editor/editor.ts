// The rule's editor, with its count of problems and its Format button.
import { acceptCompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentService } from "@codemirror/language";
import { lintKeymap, openLintPanel } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { find } from "../dom";
import type { Engine } from "../engine/engine";
import type { Analysis } from "../engine/protocol";
import { notify } from "../panels/notices";
import { MOST_RULE_CHARS } from "../work/project";
import { Language } from "./language";

/** A new line goes one level deeper after an opening bracket, and a closing one comes back out. */
const indentation = indentService.of((context, at) => {
  const above = context.lineAt(at, -1);
  const levels = Number(/[{([]\s*$/.test(above.text)) - Number(/^\s*[})\]]/.test(context.textAfterPos(at)));
  return Math.max(0, context.lineIndent(above.from, -1) + levels * context.unit);
});

const limit = EditorState.changeFilter.of(({ newDoc }) => {
  if (newDoc.length <= MOST_RULE_CHARS) return true;
  notify(`A rule may have ${MOST_RULE_CHARS.toLocaleString("en")} characters here.`, { isError: true });
  return false;
});

export class Editor {
  onEdit = (_: string) => {};
  onAnalysis = (_: Analysis) => {};
  readonly #view = new EditorView({ parent: find("editor") });
  readonly #language: Language;
  readonly #problems = find("problems");

  constructor(engine: Engine) {
    this.#language = new Language(engine, (analysis) => {
      this.#count(analysis);
      this.onAnalysis(analysis);
    });
    find("format").onclick = () => this.#language.format(this.#view);
    this.#problems.onclick = () => openLintPanel(this.#view);
  }

  /** Starts on another text, with no history. */
  open(doc: string) {
    this.#view.setState(EditorState.create({ doc, extensions: this.#extensions() }));
    this.#language.analyse(this.#view);
  }

  #extensions(): Extension {
    // Tab takes a completion, and otherwise leaves the editor. Mod-Enter is the page's.
    const keys = [{ key: "Tab", run: acceptCompletion }, ...closeBracketsKeymap, ...defaultKeymap];
    return [
      [lineNumbers(), highlightActiveLine(), highlightActiveLineGutter(), highlightSpecialChars()],
      [
        history(),
        drawSelection(),
        bracketMatching(),
        closeBrackets(),
        search({ top: true }),
        indentation,
        limit,
      ],
      this.#language.extension(),
      keymap.of([
        ...keys.filter(({ key }) => key !== "Mod-Enter"),
        ...historyKeymap,
        ...searchKeymap,
        ...lintKeymap,
      ]),
      EditorState.languageData.of(() => [
        { commentTokens: { line: "#" }, closeBrackets: { brackets: ["(", "[", "{", '"'] } },
      ]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Rule" }),
      // A file is the page's to open.
      EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
      EditorView.updateListener.of(
        ({ state, docChanged }) => docChanged && this.onEdit(state.doc.toString()),
      ),
    ];
  }

  #count({ diagnostics }: Analysis) {
    const errors = diagnostics.filter(({ severity }) => severity === 1).length;
    const [count, kind] = errors ? [errors, "error"] : [diagnostics.length, "warning"];
    this.#problems.textContent = count ? `${count} ${kind}${count > 1 ? "s" : ""}` : "No problems";
    this.#problems.dataset.kind = count ? kind : "none";
  }
}
