// CodeMirror's features, on the language server's answers. Nothing here knows a word of the language.
import { autocompletion, type CompletionContext } from "@codemirror/autocomplete";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { type EditorState, type Extension, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, hoverTooltip, keymap } from "@codemirror/view";
import { make, prose } from "../dom";
import type { Engine } from "../engine/engine";
import type { Analysis, Position, Range, Topics } from "../engine/protocol";

/** By the protocol's numbers. */
const COMPLETION_TYPES: Record<number, string> = { 3: "function", 5: "property", 14: "keyword", 21: "enum" };
const WORD = /[\p{L}\p{N}_]*$/u;

const recolour = StateEffect.define<DecorationSet>();

/** Colours move with the text until the next analysis comes. */
const colours = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (old, { effects, changes }) => effects.find((it) => it.is(recolour))?.value ?? old.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

function span(doc: Text, { start, end }: Range) {
  const offset = ({ line, character }: Position) => Math.min(doc.line(line + 1).from + character, doc.length);
  return { from: offset(start), to: offset(end) };
}

export class Language {
  #isAnalysing = false;

  constructor(
    private readonly engine: Engine,
    private readonly onAnalysis: (analysis: Analysis) => void,
  ) {}

  extension(): Extension {
    return [
      colours,
      EditorView.updateListener.of(({ view, docChanged }) => docChanged && this.analyse(view)),
      autocompletion({ override: [(context) => this.#complete(context)], icons: false }),
      hoverTooltip((view, at) => this.#hover(view.state, at)),
      keymap.of([
        { key: "Shift-Alt-f", run: (view) => Boolean(this.format(view)) },
        { key: "F12", run: (view) => Boolean(this.#define(view)) },
      ]),
    ];
  }

  /** Keys that come faster than a file is checked are taken together. */
  async analyse(view: EditorView) {
    if (this.#isAnalysing) return;
    const { doc } = view.state;
    this.#isAnalysing = true;
    // If the worker fails on this text, so does the world's, which says why.
    const answer = await this.engine.ask("analyse", { text: doc.toString() }).catch(() => undefined);
    this.#isAnalysing = false;
    if (view.state.doc !== doc) this.analyse(view);
    else if (answer) this.#show(view, answer.value);
  }

  async format(view: EditorView) {
    const { doc, selection } = view.state;
    const [edit] = (await this.#ask(view.state, "formatting", 0)) ?? [];
    if (!edit || view.state.doc !== doc) return;
    const changes = view.state.changes({ ...span(doc, edit.range), insert: edit.newText });
    const laidOut = changes.apply(doc);
    const line = laidOut.line(Math.min(doc.lineAt(selection.main.head).number, laidOut.lines));
    view.dispatch({ changes, selection: { anchor: line.to }, userEvent: "input.format" });
  }

  #show(view: EditorView, analysis: Analysis) {
    const { doc } = view.state;
    const marks = analysis.highlights.map((highlight) => {
      const { from, to } = span(doc, highlight.range);
      return Decoration.mark({ class: `token-${highlight.class}` }).range(from, to);
    });
    const diagnostics = analysis.diagnostics.map(({ range, severity, message, fix }): Diagnostic => {
      const action = fix && {
        name: `Write ${fix.newText.trim()}`,
        apply: () =>
          view.state.doc === doc &&
          view.dispatch({ changes: { ...span(doc, fix.range), insert: fix.newText } }),
      };
      return {
        ...span(doc, range),
        severity: severity === 1 ? "error" : "warning",
        message,
        renderMessage: () => make("span", {}, ...prose(message)),
        actions: action ? [action] : [],
      };
    });
    view.dispatch(setDiagnostics(view.state, diagnostics), { effects: recolour.of(Decoration.set(marks)) });
    this.onAnalysis(analysis);
  }

  async #ask<K extends keyof Topics>({ doc }: EditorState, topic: K, at: number) {
    const line = doc.lineAt(at);
    const question = { position: { line: line.number - 1, character: at - line.from } };
    const answer = await this.engine
      .ask("language", { text: doc.toString(), topic, question })
      .catch(() => null);
    return answer?.value as Topics[K] | undefined;
  }

  async #complete({ state, pos, explicit }: CompletionContext) {
    const line = state.doc.lineAt(pos);
    const word = WORD.exec(state.sliceDoc(Math.max(line.from, pos - 200), pos))?.[0] ?? "";
    if (!explicit && !/^[\p{L}_]/u.test(word)) return null;
    const options = ((await this.#ask(state, "completion", pos)) ?? []).map(({ label, kind, detail }) => ({
      label,
      type: COMPLETION_TYPES[kind] ?? "variable",
      info: detail ? () => make("div", {}, ...prose(detail)) : undefined,
    }));
    return { from: pos - word.length, options, validFor: /^[\p{L}\p{N}_]*$/u };
  }

  async #hover(state: EditorState, at: number) {
    const found = await this.#ask(state, "hover", at);
    if (!found) return null;
    const block = (text: string) =>
      text.startsWith("    ") ? make("pre", {}, text.trim()) : make("p", {}, ...prose(text));
    const dom = make("div", { className: "hover" }, ...found.contents.value.split("\n\n").map(block));
    const { from, to } = span(state.doc, found.range);
    return { pos: from, end: to, above: true, create: () => ({ dom }) };
  }

  async #define(view: EditorView) {
    const { state } = view;
    const found = await this.#ask(state, "definition", state.selection.main.head);
    if (!found || view.state.doc !== state.doc) return;
    const { from, to } = span(state.doc, found.range);
    view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
  }
}
