// The page as a user has it, and the native command to compare it with.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";
import { test as base, expect, type Page } from "@playwright/test";
import { BLANK, type Project } from "../src/work/project";

export const ROOT = resolve(import.meta.dirname, "../..");
const CA = process.env.CA ?? resolve(ROOT, "target/debug/ca");

export type Plain = Omit<Project, "input"> & { input: string };

/** One cell goes east round a torus. */
export const EAST = `grid torus(8, 3)
layer on
legend { "." blank, "#" on }
input { "........", "#.......", "........" }
param far = 1
rule east { on = on@(-far, 0) }
report cells = count(on)
`;

export function linkTo({ input = "", ...parts }: Partial<Plain>, step = 0, speed = 30): string {
  const head = JSON.stringify({ version: 1, project: { ...BLANK, input: undefined, ...parts }, step, speed });
  return `#link=${deflateSync(`${head}\n${input}`).toString("base64url")}`;
}

/** The command's standard output, for the same rule, input and settings. */
export function native(project: Partial<Plain>, flags: string[] = []): Buffer {
  const file = base.info().outputPath(`${project.name ?? BLANK.name}.rules`);
  writeFileSync(file, project.rules ?? "");
  const settings = Object.entries(project.params ?? {}).map(([name, value]) => `--set=${name}=${value}`);
  const words = [file, project.input && "-", project.seed && `--seed=${project.seed}`, ...settings, ...flags];
  const options = { input: project.input };
  const { stdout, stderr, status } = spawnSync(CA, ["run", ...words.flatMap((word) => word || [])], options);
  expect(status, `${CA}: ${stderr}`).toBe(0);
  return stdout;
}

export class Playground {
  constructor(readonly page: Page) {}

  async open(project: Partial<Plain>, step = 0) {
    await this.page.goto(linkTo(project, step));
    await expect(this.page.getByLabel("Name")).toHaveValue(project.name ?? BLANK.name);
  }

  get editor() {
    return this.page.getByRole("textbox", { name: "Rule" });
  }

  button(name: string) {
    return this.page.getByRole("button", { name, exact: true });
  }

  async write(rules: string) {
    await this.editor.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(rules);
  }

  async goTo(step: number) {
    await this.page.getByRole("textbox", { name: "Step" }).fill(String(step));
    await this.page.keyboard.press("Enter");
    await this.isAt(step);
  }

  isAt(step: number) {
    return expect(this.page.locator("#canvas")).toHaveAttribute("data-step", String(step));
  }

  /** As the command prints them, once the run has ended. */
  async reports(): Promise<string[]> {
    await this.page.waitForSelector("#reports-panel:is([data-state=done], [data-state=failed])");
    return this.page.$$eval("#reports .report, #run-error:not([hidden])", (items) =>
      items.map((item) =>
        [...item.childNodes]
          .slice(0, 2)
          .map((part) => part.textContent)
          .join(": "),
      ),
    );
  }

  /** What the canvas shows of a fitted grid of this size, with `#` where a cell is light. */
  cells(columns: number, rows: number): Promise<string[]> {
    const read = (canvas: HTMLCanvasElement, { columns, rows }: { columns: number; rows: number }) => {
      const { data, width } = (canvas.getContext("2d") as CanvasRenderingContext2D).getImageData(
        0,
        0,
        canvas.width,
        canvas.height,
      );
      const pixels = new Uint32Array(data.buffer);
      const first = pixels.findIndex(Boolean);
      const side = ((pixels.findLastIndex(Boolean) % width) - (first % width) + 1) / columns;
      const red = (x: number, y: number) =>
        data[4 * (first + Math.floor((y + 0.2) * side) * width + Math.floor((x + 0.2) * side))] ?? 0;
      const row = (y: number) =>
        Array.from({ length: columns }, (_, x) => (red(x, y) > 128 ? "#" : ".")).join("");
      return Array.from({ length: rows }, (_, y) => row(y));
    };
    return this.page.locator("#canvas").evaluate(read, { columns, rows });
  }

  /** The middle row of `EAST`'s grid comes to look like this. */
  showsRow(row: string) {
    return expect.poll(async () => (await this.cells(8, 3))[1]).toBe(row);
  }

  async link(): Promise<string> {
    await this.button("Share").click();
    await this.page.waitForSelector("#sharing[open]");
    const link = await this.page.locator("#link").inputValue();
    await this.page.keyboard.press("Escape");
    return link;
  }

  /** The project, as a link carries it. */
  async project(): Promise<Plain> {
    const packed = Buffer.from((await this.link()).split("#link=")[1] ?? "", "base64url");
    const [head = "", ...rows] = inflateSync(packed).toString().split("\n");
    return { ...JSON.parse(head).project, input: rows.join("\n") };
  }

  async download(kind: string): Promise<Buffer> {
    await this.button("Download").click();
    const [file] = await Promise.all([
      this.page.waitForEvent("download"),
      this.page.click(`#download-${kind}`),
    ]);
    return readFileSync(await file.path());
  }

  async drop(name: string, contents: Buffer | string) {
    const transfer = ({ name, bytes }: { name: string; bytes: number[] }) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
      return dataTransfer;
    };
    const dataTransfer = await this.page.evaluateHandle(transfer, {
      name,
      bytes: [...Buffer.from(contents)],
    });
    await this.page.dispatchEvent("#stage", "drop", { dataTransfer });
  }
}

/** Every test also fails if the page throws, logs an error, or asks another host for anything. */
export const test = base.extend<{ playground: Playground }>({
  playground: async ({ page, context, baseURL }, use) => {
    const faults: string[] = [];
    context.on("request", (request) => {
      if (
        !request
          .url()
          .replace(/^blob:/, "")
          .startsWith(baseURL ?? "?")
      )
        faults.push(request.url());
    });
    context.on("weberror", (error) => faults.push(String(error.error())));
    context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    await use(new Playground(page));
    expect(faults).toEqual([]);
  },
});
