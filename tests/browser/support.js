// The binary under test, and a browser to look at it with.

import { execFileSync, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

export const repository = fileURLToPath(new URL("../..", import.meta.url));
export const binary = resolve(process.env.BRICKLINT ?? join(repository, "target/debug/bricklint"));

export function launch() {
  const folders = process.env.PATH.split(delimiter);
  const found = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? found.find(existsSync);
  if (!executablePath) throw new Error("Chromium is not on PATH; install it, or set CHROMIUM");
  return chromium.launch({ executablePath });
}

/** Starts `bricklint whatif` in a folder, and gives its address. */
export function serve(cwd, ...args) {
  const child = spawn(binary, ["whatif", "--port", "0", "--no-open", ...args], { cwd, stdio: ["ignore", "pipe", "ignore"] });
  return new Promise((started, failed) => {
    child.stdout.once("data", (line) => started({ address: String(line).trim(), stop: () => child.kill() }));
    child.once("error", failed).once("exit", (code) => failed(new Error(`bricklint whatif exited with ${code}`)));
  });
}

/** Runs a command line as a user would paste it. */
export function shell(cwd, line) {
  return execFileSync("/bin/sh", ["-c", line], { cwd, env: { PATH: dirname(binary) }, encoding: "utf8" });
}
