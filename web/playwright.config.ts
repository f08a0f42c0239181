// Drives the built site in the Chromium that CHROMIUM names, or else the one on the path.
import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const port = Number(process.env.PORT ?? 4173);

export default defineConfig({
  timeout: 240_000,
  expect: { timeout: 60_000 },
  fullyParallel: true,
  workers: 2,
  reporter: "list",
  use: {
    baseURL: `http://127.0.0.1:${port}/`,
    viewport: { width: 1366, height: 820 },
    // A world then opens paused.
    contextOptions: { reducedMotion: "reduce" },
    actionTimeout: 60_000,
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim(),
      args: ["--disable-gpu", "--disable-quic"],
    },
  },
  webServer: { command: `vite preview --host 127.0.0.1 --port ${port} --strictPort`, port },
});
