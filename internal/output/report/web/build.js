// Bundles the page into dist/, which is committed so that building klogspan needs only Go.
// With --check it writes nothing, and fails if dist/ is out of date.

import { readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const licence = readFileSync("node_modules/preact/LICENSE", "utf8");

const { outputFiles } = buildSync({
  entryPoints: [
    { in: "src/main.js", out: "page" },
    { in: "styles/main.css", out: "page" },
  ],
  outdir: "dist",
  bundle: true,
  format: "esm",
  minify: true,
  lineLimit: 200,
  banner: { js: `/* Built by build.js; do not edit. This page includes Preact.\n\n${licence}*/` },
  write: false,
});

for (const { path, text } of outputFiles) {
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (readFileSync(path, "utf8") !== text) {
    console.error(`${path} is out of date: run "npm run build", and commit it.`);
    process.exitCode = 1;
  }
}
