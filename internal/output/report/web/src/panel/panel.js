// The panel that shows one trace.

import { h } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { clock, count, date, duration, lengthOf, serverName, statusInFull, zoneName } from "../format.js";
import { hueOfClass, labelOfClass } from "../hues.js";
import { causeLabel, cssShare } from "../parts.js";
import { toggle } from "../select.js";
import { loadWaterfall } from "../unpack.js";
import { pairs, Spans } from "./waterfall.js";

/** @typedef {import("../view.js").Page} Page */
/** @typedef {import("preact").ComponentChildren} Children */

/** @param {string} title @param {Children} content nothing is shown if it is empty @param {string} [remark] */
function section(title, content, remark) {
  if (!content || (Array.isArray(content) && content.length === 0)) return null;
  return h("section", null, h("h3", null, title, remark && h("small", null, remark)), content);
}

/** Says where explain puts a row's time, in order. It may know more than the row's own steps show. @param {Row} row */
function timeSpent({ bar = [], length }) {
  const notable = bar.filter((part) => part.length >= length / 50);
  return notable
    .map((part) => `${labelOfClass(part.class)} ${duration(part.length)}${part.inferred ? " (inferred)" : ""}`)
    .join(", ");
}

/** @param {Page} page @param {Row} row */
function facts(page, row) {
  const { index, view } = page;
  /** @type {[string, Children][]} */
  const findings = [];
  index.findings.forEach((finding, place) => {
    if (!finding.rows.includes(row.place)) return;
    const role = finding.suspects?.includes(row.place) ? "Suspect in" : "Part of";
    const show = () =>
      view.finding === String(place + 1) ? page.update({ trace: "" }) : toggle(page, "finding", place);
    findings.push([role, h("button", { class: "link", onClick: show }, finding.summary)]);
  });
  return pairs([
    ["Start", `${date(row.start, view.zone)}, ${clock(row.start, view.zone)} ${zoneName(row.start, view.zone)}`],
    ["Cause", causeLabel(row.cause)],
    ["Time", row.cause && timeSpent(row)],
    ...findings,
    [
      row.status ? "Status" : "Error",
      row.error ? h("span", { class: "failed" }, statusInFull(row)) : statusInFull(row),
    ],
    ["Agent", [row.agent, row.address].filter(Boolean).join(" at ")],
    ["User", row.user],
    ["Server", serverName(index.servers[row.server])],
    ["Trace ID", h("code", null, row.id.slice(0, 32))],
  ]);
}

/** @param {Waterfall} trace @param {Row} row */
function latencies(trace, row) {
  return trace.latencies
    ?.filter((l) => l.length >= 1)
    .sort((a, b) => b.length - a.length)
    .map((l) =>
      h(
        "div",
        { class: "span-line" },
        h("span", { class: "name" }, l.layer),
        h("b", null, duration(l.length)),
        h(
          "span",
          { class: "track" },
          h("i", { class: hueOfClass(l.class), style: { width: cssShare(l.length / row.length) } }),
        ),
      ),
    );
}

/** @param {Waterfall} trace */
function events(trace) {
  return trace.spans
    .flatMap((span) => span.events ?? [])
    .sort((a, b) => a.offset - b.offset)
    .map((e) =>
      h(
        "p",
        { class: "event" },
        h("small", null, `+${duration(e.offset)}`),
        h("span", null, e.text, (e.count ?? 0) > 1 && h("em", { class: "tag" }, `×${e.count}`)),
      ),
    );
}

/** @param {Page} page @param {Waterfall} trace */
function links({ index, update }, trace) {
  return trace.spans
    .flatMap((span) => span.links ?? [])
    .map(({ trace: id, relation }) => {
      const target = index.rows.find((row) => row.id === id);
      return h(
        "p",
        { class: "event" },
        h("small", null, relation),
        target
          ? h(
              "button",
              { class: "link", onClick: () => update({ trace: id }) },
              `${target.name}, ${duration(target.length)}`,
            )
          : h("span", null, h("code", null, id), " is not in this report"),
      );
    });
}

/** Says what the text of an origin is, if it is not the lines as they were logged. @param {Origin} origin */
function caveatOf({ text, abridged }) {
  if (!text) return "Made of several lines, which start here. Their messages are under Events.";
  return abridged ? "Abridged: of an audit event, only the fields that klogspan reads are kept." : "";
}

/** @param {Waterfall} trace */
function logLines(trace) {
  return trace.spans.flatMap(({ origin, depth }) => {
    if (!origin || (!origin.text && depth > 0)) return [];
    const caption = h("figcaption", null, `${origin.file}:${origin.line} `, h("em", null, caveatOf(origin)));
    return h("figure", null, caption, origin.text && h("pre", null, origin.text.join("\n")));
  });
}

/** Gives the focus back when the panel has closed, unless the reader has moved it on. @param {Element | null} opener */
function returnFocus(opener) {
  if (document.activeElement !== document.body) return;
  const openerRemains = opener?.isConnected && opener !== document.body;
  const heir = openerRemains ? opener : document.querySelector(".table");
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/** Unpacks the row's waterfall. It is an Error if the file is damaged. @param {Index} index @param {Row} row */
function useWaterfall(index, row) {
  const [loaded, setLoaded] = useState(/** @type {{row: Row, trace: Waterfall | Error} | null} */ (null));
  useLayoutEffect(() => {
    let wanted = true;
    loadWaterfall(index, row)
      .catch((error) => new Error(`This trace could not be read: the file may have been cut short. (${error})`))
      .then((trace) => wanted && setLoaded({ row, trace }));
    return () => {
      wanted = false;
    };
  }, [index, row]);
  return loaded?.row === row ? loaded.trace : null;
}

/** @param {Page & {row: Row, covers: boolean}} props covers is true if the panel hides the page */
export function Panel({ row, covers, ...page }) {
  const trace = useWaterfall(page.index, row);
  const scroller = useRef(/** @type {HTMLDivElement | null} */ (null));
  // Read now: by the time of an effect, a covered page has lost the focus.
  const [opener] = useState(document.activeElement);
  useLayoutEffect(() => {
    // Beside the panel the table keeps the focus, so that its arrow keys go on to the next trace.
    const focusIsInTable = document.activeElement?.matches(".table");
    if (covers || !focusIsInTable) scroller.current?.focus();
    scroller.current?.scrollTo(0, 0);
  }, [row, covers]);
  useLayoutEffect(() => () => queueMicrotask(() => returnFocus(opener)), []);

  return h(
    "aside",
    { class: "panel", role: "dialog", "aria-modal": covers, "aria-label": "Trace" },
    h(
      "header",
      null,
      h("h2", null, row.name, " ", h("small", null, row.object)),
      h("b", null, lengthOf(row)),
      h(
        "button",
        { class: "close", title: "Close (Esc)", "aria-label": "Close", onClick: () => page.update({ trace: "" }) },
        "×",
      ),
    ),
    h(
      "div",
      { ref: scroller, class: "scroller", tabIndex: 0 },
      facts(page, row),
      trace instanceof Error
        ? h("p", { class: "warning" }, trace.message)
        : trace && [
            trace.leftOut &&
              h(
                "p",
                { class: "warning" },
                `This trace is too large to show whole: ${count(trace.leftOut, "span, event or line")} left out.`,
              ),
            section("Waterfall", h(Spans, { key: row.id, spans: trace.spans }), "Select a span for its attributes."),
            section("Time in each layer", latencies(trace, row), "The log gives these a length but no start."),
            section("Events", events(trace)),
            section("Related", links(page, trace)),
            section("Log lines", logLines(trace)),
            section(
              "Attributes",
              pairs([...(trace.spans[0].attributes ?? []), ...(trace.resource ?? [])], "attributes"),
            ),
          ],
    ),
  );
}
