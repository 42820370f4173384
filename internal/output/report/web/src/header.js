import { h } from "preact";
import { useMemo } from "preact/hooks";
import { between, count, zoneName } from "./format.js";
import { choice, prose } from "./parts.js";
import { extent } from "./timeline/scale.js";
import { stretchesWithTraffic } from "./traffic/columns.js";
import { isWhole } from "./unpack.js";

/** @typedef {import("./view.js").Page} Page */

const ANONYMIZED = "names are pseudonyms, and text in [brackets] stands for a log's own";

const QUIET_RELEASES = "From 1.31, kube-apiserver logs slow requests only with `-v=2` or more.";

/** The time that the report covers, or null if it is empty. @param {Index} index */
function periodOf(index) {
  const periods = stretchesWithTraffic(index.traffic);
  if (index.rows.length > 0) periods.push(extent(index.rows));
  if (periods.length === 0) return null;
  return { start: Math.min(...periods.map((p) => p.start)), end: Math.max(...periods.map((p) => p.end)) };
}

/** @param {Page & {theme: string}} props */
export function Masthead({ index, view, update, theme }) {
  const whole = useMemo(() => periodOf(index), [index]);
  const facts = [count(index.files, "log"), whole && between(whole, view.zone), index.anonymized && ANONYMIZED];
  return h(
    "header",
    { class: "masthead" },
    h("b", null, "klogspan"),
    h("span", { class: "facts" }, facts.filter(Boolean).join(" · ")),
    choice(
      "Time zone",
      [
        ["utc", "UTC"],
        ["local", `Local (${zoneName(whole?.start ?? Date.now(), "local")})`],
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

/** What the reader must know before trusting the page. @param {Page} props */
export function Warnings({ index }) {
  const warnings = [...(index.warnings ?? [])];
  if (!isWhole()) warnings.unshift("This file was cut short, so some traces will not open. Get a whole copy.");
  return warnings.map((text) => h("p", { class: "warning", role: "note" }, prose(text)));
}

const SOURCES = [
  ["kube-apiserver's log", `Slow requests, startups and shutdowns. ${QUIET_RELEASES}`],
  ["The audit log", "Every request, with its user, status and latency."],
  ["etcd's log", "Slow disks, large reads, elections and lost members."],
];

/** Stands in for the whole page when there are no traces. @param {Page} page */
export function Nothing(page) {
  return h(
    "section",
    { class: "verdict nothing" },
    h("h1", null, "These logs hold nothing to trace."),
    h(Warnings, page),
    h("h2", null, "What a report can be made from"),
    h(
      "dl",
      null,
      SOURCES.map(([log, gives]) => [h("dt", null, log), h("dd", null, prose(gives))]),
    ),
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
