import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { EAST, native, test } from "./playground";

test("the first screen has a world running beside its rule", async ({ page, playground }) => {
  await page.emulateMedia({ reducedMotion: "no-preference" });
  await page.goto("");
  await expect(playground.editor).toContainText("rule season");
  await expect(page.locator("#canvas")).toHaveAttribute("data-step", /\d\d/);
  await page.setViewportSize({ width: 360, height: 700 });
  await expect(page.locator("#canvas")).toBeInViewport({ ratio: 1 });
  await expect(page.locator("html")).toHaveJSProperty("scrollWidth", 360);
});

test("an edit or a param takes effect at the same step, and a broken edit keeps the world", async ({
  page,
  playground,
}) => {
  await playground.open({ rules: EAST }, 3);
  await playground.showsRow("...#....");
  await playground.write(EAST.replace("-far", "far"));
  await playground.showsRow(".....#..");
  await page.getByRole("textbox", { name: "far" }).fill("2");
  await playground.showsRow("..#.....");
  await playground.write(EAST.replace("on@", "no@"));
  await expect(page.locator("#trouble")).toContainText("unknown name `no`");
  await playground.button("Step forward").click();
  await playground.showsRow("#.......");
  await playground.isAt(4);
});

test("the keyboard steps, explains and paints", async ({ page, playground }) => {
  await playground.open({ rules: EAST }, 1_000_000_000_002);
  await playground.showsRow("..#.....");
  for (const key of ["r", ".", ".", ".", ".", ","]) await page.locator("#canvas").press(key);
  await playground.showsRow("...#....");
  await page.keyboard.press("Enter");
  await expect(page.locator("#explanation")).toContainText(
    /Step 4 of `east`, at cell 4,1.*went from false to true/s,
  );
  await page.getByLabel("Paint on").press("Space");
  for (const key of ["ArrowRight", "ArrowRight", "Enter", "Escape"]) await page.locator("#canvas").press(key);
  await playground.showsRow("...#..#.");
  await playground.goTo(2);
  await playground.showsRow("..#.....");
  await playground.goTo(4);
  await playground.showsRow("....#..#");
  await playground.button("Undo the last stroke").click();
  await playground.showsRow("....#...");
});

test("a pointer paints the start, pans an endless plane and explains a cell", async ({
  page,
  playground,
}) => {
  await playground.open({ rules: EAST.replace("torus(8, 3)", "plane") });
  expect(await playground.reports()).toEqual(["cells: 1"]);
  const { x, y, width, height } = (await page.locator("#canvas").boundingBox()) ?? {
    x: 0,
    y: 0,
    width: 0,
    height: 0,
  };
  const drag = async (across: number) => {
    await page.mouse.move(x + width / 2, y + height / 2);
    await page.mouse.down();
    await page.mouse.move(x + width / 2 + across, y + height / 2, { steps: 2 });
    await page.mouse.up();
  };
  // A fitted cell is 40 pixels across.
  await page.getByLabel("Paint on").check();
  await drag(160);
  await expect(page.locator("#reports .value")).toHaveText("5");
  await page.getByRole("radio", { name: "Explain" }).check();
  await playground.button("Fit the world").click();
  await page.waitForTimeout(100);
  await drag(240);
  await drag(0);
  await expect(page.locator("#explanation")).toContainText("at cell -4,1");
});

test("measures are plotted", async ({ page, playground }) => {
  await playground.open({ rules: `${EAST}measure column = sum(x where on)\nmeasure share = mean(on)` }, 5);
  await expect(page.locator("#measures label")).toHaveText(["column5", "share0.04167"]);
});

test("downloads are the command's files, and open again when they are dropped", async ({
  page,
  playground,
}) => {
  const project = { name: "east", rules: EAST };
  await playground.open(project, 2);
  await playground.isAt(2);
  expect((await playground.download("rule")).toString()).toBe(EAST);
  const files = new Map<string, Buffer>();
  for (const [kind, ending] of Object.entries({ png: "png", rle: "rle", save: "json" })) {
    const path = test.info().outputPath(`native.${ending}`);
    native(project, ["--steps=2", "-o", path]);
    files.set(ending, await playground.download(kind));
    expect(files.get(ending)).toEqual(readFileSync(path));
  }
  expect((await playground.download("gif")).subarray(0, 6).toString()).toBe("GIF89a");

  await playground.drop("grid.txt", Buffer.from("\ufeff........\r\n##......\r\n", "utf16le"));
  await playground.showsRow("##......");
  await playground.drop("east.json", files.get("json") ?? "");
  await playground.showsRow("..#.....");
  await playground.isAt(2);
  await playground.drop("ship.rle.gz", gzipSync("x = 3, y = 1, rule = B36/S23\n3o!"));
  await expect(page.locator("#reports .value")).toHaveText("3");
  await playground.button("Open it with that rule").click();
  await expect(playground.editor).toContainText("B36/S23");
});
