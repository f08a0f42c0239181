// Prints frames a second, and the time of whole runs beside the command's. It needs optimised builds of both.
import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { linkTo, native, type Plain, ROOT, test } from "../tests/playground";

const RUNS = 5;
const SECONDS = 5;

const read = (path: string) => readFileSync(`${ROOT}/${path}`, "utf8");
const life = (side: number) => `grid torus(${side}, ${side})
layer alive
alive = chance(0.35)
rule tick { let n = count(alive around moore); alive = n == 3 or (alive and n == 2) }
`;

const CASES: Record<string, Partial<Plain>> = {
  "Life, 512² torus, 5,000 steps": { rules: `${life(512)}run tick 5000 times\nreport n = count(alive)` },
  "Life, 4096² torus, 200 steps": { rules: `${life(4096)}run tick 200 times\nreport n = count(alive)` },
  "forest, 512²": { rules: read("rules/forest.rules"), params: { size: "512" } },
  "day23, full size": { rules: read("rules/day23.rules"), input: read("tests/cases/day23/large.txt") },
  "chiton, full size": { rules: read("rules/chiton.rules"), input: read("tests/cases/chiton/large.txt") },
  "a lone ant, 10⁷ steps": { rules: read("benches/walker.rules") },
};

test("frames a second", async ({ page, playground }) => {
  await page.goto(linkTo({ rules: life(512) }, 0, 60));
  await playground.reports();
  await playground.button("Play").click();
  await expect(page.locator("#canvas")).toHaveAttribute("data-step", /\d{3}/);
  const count = async (canvas: HTMLElement, seconds: number) => {
    const steps = new Set<string | undefined>();
    const start = await new Promise(requestAnimationFrame);
    let now = start;
    for (; now - start < seconds * 1000; now = await new Promise(requestAnimationFrame))
      steps.add(canvas.dataset.step);
    return (steps.size * 1000) / (now - start);
  };
  const rate = await page.locator("#canvas").evaluate(count, SECONDS);
  console.log(`Life, 512² torus: ${rate.toFixed(1)} frames a second that each show a new step`);
});

test("wasm beside native", async ({ page, playground }) => {
  const table: Record<string, object> = {};
  for (const [name, project] of Object.entries(CASES)) {
    await playground.open({ ...project, name });
    await playground.reports();
    const best = { wasm: Infinity, native: Infinity };
    for (let run = 0; run < RUNS; run++) {
      await playground.button("Run").click();
      const reports = await playground.reports();
      const [time, unit] = (await page.locator("#run-time").innerText()).split(" ");
      best.wasm = Math.min(best.wasm, Number(time) * (unit === "s" ? 1000 : 1));
      const whole = timed(() =>
        expect(native(project, ["--threads=1"]).toString()).toBe(`${reports.join("\n")}\n`),
      );
      best.native = Math.min(best.native, whole);
    }
    const idle = Math.min(
      ...Array.from({ length: RUNS }, () => timed(() => native({ rules: "grid plane" }))),
    );
    const figures = {
      "wasm ms": best.wasm,
      "native ms": best.native - idle,
      ratio: best.wasm / (best.native - idle),
    };
    table[name] = Object.fromEntries(
      Object.entries(figures).map(([key, value]) => [key, Number(value.toFixed(1))]),
    );
  }
  console.table(table);
});

function timed(work: () => unknown): number {
  const start = performance.now();
  work();
  return performance.now() - start;
}
