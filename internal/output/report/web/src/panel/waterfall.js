import { h } from "preact";
import { useState } from "preact/hooks";
import { count, duration } from "../format.js";
import { hueOfClass } from "../hues.js";
import { cssShare } from "../parts.js";

/** A gap is worth a line of its own if it is this share of the whole trace. */
const NOTABLE_GAP = 0.02;

/** A waterfall with more spans than this at first hides those that took under SLIGHT of the whole. */
const CROWDED = 20;
const SLIGHT = 0.005;

/** Lists the keys that have a value. @param {[string, import("preact").ComponentChildren][]} entries */
export function pairs(entries, name = "") {
  const filled = entries.filter(([, value]) => value);
  return (
    filled.length > 0 &&
    h(
      "dl",
      { class: name },
      filled.map(([key, value]) => [h("dt", null, key), h("dd", null, value)]),
    )
  );
}

/** What the reader should know about a span before trusting it. @param {Span} span @param {number} total */
function caveats(span, total) {
  const unattributed = span.unattributed ?? 0;
  const tags = [
    span.incomplete && "partly missing from the log",
    span.inferred && `inferred: ${span.inferred.join(", ")}`,
    unattributed > total * NOTABLE_GAP && `${duration(unattributed)} in no step`,
  ];
  return tags.map((text) => text && h("em", { class: "tag" }, text));
}

/** @param {Span} span */
function hueOf({ kind, class: name }) {
  if (name) return hueOfClass(name);
  return kind === "startup" || kind === "shutdown" || kind === "phase" ? "lifecycle" : "unattributed";
}

/** @param {{spans: Span[]}} props */
export function Spans({ spans }) {
  const [all, setAll] = useState(spans.length <= CROWDED);
  const total = spans[0].length;
  const shown = spans.filter((span) => all || span.error || span.incomplete || span.length >= total * SLIGHT);
  const hidden = spans.length - shown.length;
  return [
    shown.map((span) => spanLine(span, total)),
    hidden > 0 && h("button", { class: "link", onClick: () => setAll(true) }, `Show ${count(hidden, "short span")}`),
  ];
}

/** @param {Span} span @param {number} total */
function spanLine(span, total) {
  return h(
    "details",
    { key: span, class: "span" },
    h(
      "summary",
      { class: "span-line" },
      h(
        "span",
        { class: "name", style: { paddingLeft: `${Math.min(span.depth, 8) * 14}px` } },
        h("span", null, span.name, " ", span.webhook && [h("code", null, span.webhook), " "], caveats(span, total)),
        span.spent && h("small", null, `Time went to ${span.spent}.`),
        span.error && h("small", { class: "failed" }, span.error),
      ),
      h("b", null, duration(span.length)),
      h(
        "span",
        { class: "track" },
        h("i", {
          class: hueOf(span),
          style: { left: cssShare(span.offset / total), width: cssShare(span.length / total) },
        }),
      ),
    ),
    pairs(
      [
        ["kind", span.kind],
        ["class", span.class],
        ["starts after", duration(span.offset)],
        ["in no step", span.unattributed ? duration(span.unattributed) : ""],
        ...(span.attributes ?? []),
      ],
      "attributes",
    ),
  );
}
