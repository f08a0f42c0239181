// Says how much the built site weighs in gzip, and fails if an optimised build is over its budget.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

const BUDGET = 1_500_000;

const entries = readdirSync(join(import.meta.dirname, "../dist"), { recursive: true, withFileTypes: true });
const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
const total = files.reduce((sum, file) => sum + gzipSync(readFileSync(file)).length, 0);
console.log(`dist/ has ${files.length} files, of ${total} bytes in gzip; the budget is ${BUDGET}`);
if (total > BUDGET && (process.env.CA_WASM_PROFILE ?? "release") === "release") process.exit(1);
