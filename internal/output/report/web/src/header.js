import { h } from "preact";
import { useMemo } from "preact/hooks";
import { between, count } from "./format.js";
import { choice, prose } from "./parts.js";
import { extent } from "./timeline/scale.js";

/** @typedef {import("./view.js").Page} Page */

const QUIET_RELEASES = "From 1.31, kube-apiserver logs slow requests only with `-v=2` or `--vmodule=trace=2`.";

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
  const [first, ...rest] = index.verdict ?? [];
  const warnings = [...(index.leftOut ?? [])];
  if (index.failed > 0) {
    warnings.unshift(
      `${count(index.failed, "input")} could not be read in full, so this page may be missing something.`,
    );
  }
  if (!index.rows.some((row) => row.kind === "request") && index.servers.some((s) => s.service === "kube-apiserver")) {
    warnings.push(
      `These logs show no slow request, which need not mean that there was none. ${QUIET_RELEASES} An audit log will also do.`,
    );
  }
  return h(
    "section",
    { class: "verdict", "aria-label": "Verdict" },
    h("h1", null, first),
    rest.length > 0 && h("p", null, prose(rest.join(" "))),
    warnings.map((text) => h("p", { class: "warning", role: "note" }, prose(text))),
  );
}

const SOURCES = [
  ["kube-apiserver's log", `Slow requests, startups and shutdowns. ${QUIET_RELEASES}`],
  ["The audit log", "Slow and failed requests, with their users and status codes."],
  ["etcd's log", "Slow disks, large reads and elections."],
];

/** Stands in for the whole page when there are no traces. @param {Page} props */
export function Nothing({ index }) {
  return h(
    "section",
    { class: "verdict nothing" },
    h("h1", null, "These logs hold nothing to trace."),
    h("p", null, prose(index.whyEmpty)),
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
