import { h } from "preact";
import { useMemo } from "preact/hooks";
import { between, count } from "./format.js";
import { choice, prose } from "./parts.js";
import { extent } from "./timeline/scale.js";

/** @typedef {import("./view.js").Page} Page */

/** @param {Page & {theme: string}} props */
export function Masthead({ index, view, update, theme }) {
  const whole = useMemo(() => extent(index.rows), [index]);
  const facts = [count(index.files, "log")];
  if (index.rows.length > 0) facts.push(count(index.servers.length, "server"), between(whole, view.zone));
  return h(
    "header",
    { class: "masthead" },
    h("b", null, "klogspan"),
    h("span", { class: "facts" }, facts.join(" · ")),
    choice(
      "Time zone",
      [
        ["utc", "UTC"],
        ["local", "Local"],
      ],
      view.zone,
      (zone) => update({ zone }),
    ),
    choice(
      "Theme",
      [
        ["light", "Light"],
        ["dark", "Dark"],
      ],
      theme,
      (theme) => update({ theme }),
    ),
  );
}

/** @param {Page} props */
export function Verdict({ index }) {
  const empty = index.rows.length === 0;
  const [first, ...rest] = empty ? ["These logs hold nothing to trace.", index.whyEmpty] : (index.verdict ?? []);
  const warnings = [...(index.leftOut ?? [])];
  if (index.failed > 0) {
    warnings.unshift(
      `${count(index.failed, "input")} could not be read in full, so this page may be missing something.`,
    );
  }
  return h(
    "section",
    { class: empty ? "verdict nothing" : "verdict", "aria-label": "Verdict" },
    h("h1", null, first),
    empty ? rest.map((text) => h("p", null, text)) : rest.length > 0 && h("p", null, rest.join(" ")),
    warnings.map((text) => h("p", { class: "warning", role: "note" }, text)),
  );
}

/** What the logs cannot show, and what was guessed in reading them. @param {Page} props */
export function Notes({ index }) {
  if (!index.notes) return null;
  return h(
    "section",
    { class: "notes" },
    h("h2", null, "About these logs"),
    h(
      "ul",
      null,
      index.notes.map((note) => h("li", null, prose(note))),
    ),
  );
}
