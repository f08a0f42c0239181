import { existsSync, readdirSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { defineConfig, normalizePath, type Plugin } from "vite";

const ROOT = resolve(import.meta.dirname, "..");
/** For a picture. The download has a budget, and the engine paints the thumbnails that are left out. */
const MOST_BYTES = 4096;

/** The module `virtual:pictures`: by its name, the address of each shipped rule's PNG in the manual. */
const pictures: Plugin = {
  name: "pictures",
  resolveId: (id) => (id === "virtual:pictures" ? "\0pictures" : undefined),
  load(id) {
    if (id !== "\0pictures") return undefined;
    const file = (name: string) => normalizePath(`${ROOT}/docs/pictures/${name}.png`);
    const shipped = readdirSync(`${ROOT}/rules`).map((entry) => entry.replace(".rules", ""));
    const names = shipped.filter((name) => existsSync(file(name)) && statSync(file(name)).size <= MOST_BYTES);
    const imports = names.map((name, index) => `import p${index} from ${JSON.stringify(file(name))};`);
    return `${imports.join("")} export default {${names.map((name, index) => `"${name}": p${index}`)}};`;
  },
};

export default defineConfig({
  // The folder can be published under any path.
  base: "./",
  plugins: [pictures],
  build: { assetsInlineLimit: 0, chunkSizeWarningLimit: 800 },
  server: { fs: { allow: [".", "../docs/pictures"] } },
  worker: { format: "es" },
});
