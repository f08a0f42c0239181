import { readdirSync } from "node:fs";
import { expect } from "@playwright/test";
import { native, ROOT, test } from "./playground";

const SHIPPED = readdirSync(`${ROOT}/rules`).map((file) => file.replace(".rules", ""));

test("the gallery has a thumbnail of every shipped rule, and opens one", async ({ page, playground }) => {
  await page.goto("#example=life");
  await playground.button("Gallery").click();
  await expect(page.locator(".card")).toHaveCount(SHIPPED.length);
  for (const picture of await page.locator(".card img").all()) {
    await picture.evaluate((image) => image.scrollIntoView());
    await expect(picture).not.toHaveJSProperty("naturalWidth", 0);
  }
  await page.getByLabel("Search the gallery").fill("elves spread");
  await page.locator(".card:visible").click();
  await expect(page.getByLabel("Name")).toHaveValue("day23");
  expect(await playground.reports()).toEqual(["part1: 110", "part2: 20"]);
});

// In two halves, which can run side by side.
for (const half of [0, 1]) {
  test(`each shipped rule reports as the command does, and its examples hold (${half + 1})`, async ({
    page,
    playground,
  }) => {
    for (const name of SHIPPED.filter((_, index) => index % 2 === half)) {
      await test.step(name, async () => {
        await page.goto(`#example=${name}`);
        await page.waitForFunction((name) => document.title.startsWith(`${name} `), name);
        const printed = native(await playground.project())
          .toString()
          .split("\n");
        expect(await playground.reports()).toEqual(printed.filter((line) => /^\w+(\[.*\])?: /.test(line)));
        await expect(page.locator("#trouble")).toBeHidden();
        await playground.button("Test").click();
        expect(await playground.reports()).toEqual([]);
        await expect(page.locator("#reports")).toHaveText(/examples? holds?/);
      });
    }
  });
}
