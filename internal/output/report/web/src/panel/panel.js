// The panel that shows one trace.

import { h } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { toggleFinding } from "../findings.js";
import { clock, count, date, duration, serverName, status } from "../format.js";
import { hueOfClass } from "../hues.js";
import { causeLabel, percent } from "../parts.js";
import { loadWaterfall } from "../unpack.js";
import { pairs, Spans } from "./waterfall.js";

/** @typedef {import("../view.js").Page} Page */
/** @typedef {import("preact").ComponentChildren} Children */

/** @param {string} title @param {Children} content nothing is shown if it is empty @param {string} [remark] */
function section(title, content, remark) {
  if (!content || (Array.isArray(content) && content.length === 0)) return null;
  return h("section", null, h("h3", null, title, remark && h("small", null, remark)), content);
}

/** @param {Page} page @param {Row} row */
function facts(page, row) {
  const { index, view } = page;
  const place = index.rows.indexOf(row);
  const findings = index.findings.flatMap((finding, i) => {
    const role = finding.victims?.includes(place) ? "Held by" : finding.suspects?.includes(place) && "Suspect in";
    const show = () => (view.finding === String(i + 1) ? page.update({ trace: "" }) : toggleFinding(page, i));
    return role
      ? [/** @type {[string, Children]} */ ([role, h("button", { class: "link", onClick: show }, finding.summary)])]
      : [];
  });
  return pairs([
    [
      "Start",
      `${date(row.start, view.zone)}, ${clock(row.start, view.zone)} ${view.zone === "utc" ? "UTC" : "local time"}`,
    ],
    ["Cause", causeLabel(row.cause)],
    ...findings,
    [
      "Status",
      row.error ? h("span", { class: "failed" }, [row.status, row.error].filter(Boolean).join(" ")) : status(row),
    ],
    ["Client", [row.client, row.address].filter(Boolean).join(" at ")],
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
          h("i", { class: hueOfClass(l.class), style: { width: percent(l.length / row.length) } }),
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

/** @param {Waterfall} trace */
function logLines(trace) {
  return trace.spans.flatMap(({ origin, depth }) =>
    origin && (origin.text || depth === 0)
      ? h(
          "figure",
          null,
          h("figcaption", null, `${origin.file}:${origin.line}`),
          origin.text && h("pre", null, origin.text.join("\n")),
        )
      : [],
  );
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

/** @param {Page & {row: Row}} props */
export function Panel({ row, ...page }) {
  const trace = useWaterfall(page.index, row);
  const panel = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    const opener = document.activeElement;
    // The table keeps the focus, so that its arrow keys go on to the next trace.
    if (!opener?.matches(".table")) panel.current?.focus();
    return () => {
      // Later, because the opener may be hidden for as long as the panel is there.
      if (opener instanceof HTMLElement) queueMicrotask(() => opener.focus({ preventScroll: true }));
    };
  }, []);

  return h(
    "aside",
    { ref: panel, class: "panel", tabIndex: -1, "aria-label": "Trace" },
    h(
      "header",
      null,
      h("h2", null, row.name, " ", h("small", null, row.object)),
      h("b", null, duration(row.length)),
      h(
        "button",
        { class: "close", title: "Close (Esc)", "aria-label": "Close", onClick: () => page.update({ trace: "" }) },
        "×",
      ),
    ),
    h(
      "div",
      { key: row.id, class: "scroller" },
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
            section("Waterfall", h(Spans, trace), "Select a span for its attributes."),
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
