// Compiles bindings/wasm into src/generated. CA_WASM_PROFILE names another profile than `release`.
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";

const binding = resolve(import.meta.dirname, "../../bindings/wasm");
const target = "wasm32-unknown-unknown";
const profile = process.env.CA_WASM_PROFILE ?? "release";
const built = `target/${target}/${profile === "dev" ? "debug" : profile}/cellrule_wasm.wasm`;

/** @param {string[]} words */
function cargo(...words) {
  const env = { ...process.env, CARGO_TARGET_DIR: "target" };
  execFileSync("cargo", words, { cwd: binding, env, stdio: "inherit" });
}

cargo("build", "--target", target, "--profile", profile);
const folder = resolve(import.meta.dirname, "../src/generated");
cargo("run", "--package", "bind", "--", built, folder, profile === "release" ? "6" : "0");
