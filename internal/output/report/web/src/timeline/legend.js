import { h } from "preact";
import { useMemo } from "preact/hooks";
import { hueOfClass, labelOfClass } from "../hues.js";
import { swatch } from "../parts.js";

/** Adds up the time of the slow requests among some rows, by class. @param {Row[]} rows @returns {Index["time"]} */
function timeOf(rows) {
  /** @type {Map<string, Part>} */
  const totals = new Map();
  let inferred = 0;
  for (const row of rows) {
    // Only the requests that explain counts as slow have a cause.
    if (row.kind !== "request" || !row.cause) continue;
    for (const part of row.bar ?? []) {
      if (part.inferred) inferred += part.length;
      const total = totals.get(part.class);
      if (total) total.length += part.length;
      else totals.set(part.class, { ...part });
    }
  }
  return { parts: [...totals.values()].sort((a, b) => b.length - a.length), inferred };
}

/** The sorts of mark that the report has. @param {Index} index */
function marksOf({ rows, outages, traffic }) {
  /** @param {Row["kind"]} kind */
  const has = (kind) => rows.some((row) => row.kind === kind && !row.mark);
  return [
    { name: "failure", label: "Failed", present: rows.some((row) => row.bar && row.error) },
    { name: "startup", label: "Startup", present: has("startup") },
    { name: "shutdown", label: "Shutdown", present: has("shutdown") },
    {
      name: "incident",
      label: "Error",
      present: rows.some((row) => row.kind === "incident" && row.error && row.severity !== "harmless"),
    },
    { name: "user-rest", label: "Server's rate", present: traffic !== undefined },
    { name: "outage", label: "No ready apiserver", present: outages !== undefined },
  ].filter(({ present }) => present);
}

/**
 * Names the colours, with their shares of the selected slow requests' time, and the marks.
 * @param {{index: Index, selected: Row[], scene: import("./draw.js").Scene}} props
 */
export function Legend({ index, selected, scene }) {
  // With nothing filtered the shares are explain's own, which also count the requests that did not fit.
  const everything = selected.length === index.rows.length;
  const { parts = [], inferred } = useMemo(() => (everything ? index.time : timeOf(selected)), [selected]);
  const marks = useMemo(() => marksOf(index), [index]);
  const total = parts.reduce((sum, part) => sum + part.length, 0);
  /** @param {number} length */
  const percentOf = (length) => Math.round((100 * length) / total);
  const shares = parts
    .filter((part) => percentOf(part.length) > 0)
    .map(({ class: name, length }) =>
      h(
        "span",
        { class: "share" },
        swatch(hueOfClass(name)),
        labelOfClass(name),
        " ",
        h("b", null, `${percentOf(length)}%`),
      ),
    );
  return h(
    "footer",
    { class: "legend" },
    shares.length > 0 && h("span", null, "Slow requests' time:"),
    shares,
    percentOf(inferred) > 0 && h("span", null, `(${percentOf(inferred)}% inferred)`),
    h(
      "span",
      { class: "marks" },
      scene.scale.gaps.length > 0 && h("span", null, swatch("squeezed"), "Not to scale"),
      marks.map(({ name, label }) => h("span", null, swatch(name), label)),
    ),
  );
}
