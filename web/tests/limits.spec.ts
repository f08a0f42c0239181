import { expect } from "@playwright/test";
import { EAST, test } from "./playground";

const FOR_EVER = "while n >= 0 { n += 1 }";
const COUNTING = EAST.replace("rule east", "var n = 0\nrule east");

test("an endless run is stopped, and what it printed is kept within bounds", async ({ page, playground }) => {
  await playground.open({ rules: `${COUNTING}while n >= 0 { n += 1; print(n) }` });
  await expect(page.locator("#reports .print")).toHaveCount(200);
  await playground.button("Stop the run").click();
  await expect(page.locator("#run-time")).toHaveText("stopped");
  await expect(page.locator("#reports .value")).toHaveText("1");
});

test("an endless set-up or step is stopped, or ended by the next edit", async ({ page, playground }) => {
  await playground.open({ rules: EAST }, 2);
  await playground.showsRow("..#.....");
  await playground.write(COUNTING.replace("rule east", `${FOR_EVER}\nrule east`));
  await playground.button("Stop").click();
  await expect(page.locator("#trouble")).toContainText("Stopped before the set-up had ended");
  await playground.button("Step forward").click();
  await playground.showsRow("...#....");

  await playground.write(COUNTING.replace("{ on =", `{ if step == 3 { ${FOR_EVER} }; on =`));
  await expect(page.locator("#trouble")).toBeHidden();
  await playground.reports();
  await playground.button("Step forward").click();
  await playground.button("Stop").click();
  await playground.button("Step back").click();
  await playground.showsRow("..#.....");

  await page.getByRole("textbox", { name: "Step" }).fill("6");
  await page.keyboard.press("Enter");
  await expect(playground.button("Stop")).toBeVisible();
  await playground.write(EAST);
  await playground.showsRow("......#.");
});

test("a greedy rule meets the limit on memory, and the page goes on", async ({ page, playground }) => {
  await playground.open({ rules: EAST }, 2);
  await playground.showsRow("..#.....");
  for (const side of [60_000, 2_000_000_000]) {
    await playground.write(`grid torus(${side}, ${side})\nlayer on\non = chance(0.5)\nrule r { on = on@W }`);
    await expect(page.locator("#trouble")).toContainText("of memory, and the maximum is 256M");
    await playground.showsRow("..#.....");
    await playground.write(EAST);
    await expect(page.locator("#trouble")).toBeHidden();
  }
});

test("a rule that nests as deeply as the language allows gets an answer or a message", async ({
  page,
  playground,
}) => {
  const defs = Array.from({ length: 1900 }, (_, at) => `def f${at + 1}(a) = f${at}(a) + 1`);
  await playground.open({
    rules: `${EAST}def f0(a) = a\n${defs.join("\n")}\nreport deep = f1900(count(on))`,
  });
  await expect(page.locator("#trouble:visible, #reports .value").last()).toHaveText(/nests|1901/);
  await playground.write(EAST);
  await playground.showsRow("#.......");
  await expect(page.locator("#problems")).toHaveText("No problems");
});
