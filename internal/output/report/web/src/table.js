// A table that draws only the rows in sight.

import { h } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { clientName, date, distinctParts, lengthOf, placeName, programName, serverName, status } from "./format.js";
import { bar, causeLabel, cssShare, sorting, useSize, when } from "./parts.js";
import { chosenFindings } from "./select.js";

/** @typedef {import("./view.js").Page} Page */

const LINE_HEIGHT = 30;
/** In a table narrower than this, each row takes two lines, so that no column need be hidden. */
const ONE_LINE_WIDTH = 1000;
const TWO_LINES_HEIGHT = 48;
const IN_SIGHT = 14;
const SPARE = 6; // rows drawn beyond each edge, so that scrolling shows no blanks

const COLUMNS = ["start", "duration", "request", "client", "cause", "status", "server"];

/** @type {Record<string, number>} */
const MOVES = { ArrowDown: 1, ArrowUp: -1, PageDown: IN_SIGHT, PageUp: -IN_SIGHT, End: Infinity, Home: -Infinity };

/** @param {Page} page @param {string} column @param {string} label */
function columnHeader({ view, update }, column, label) {
  const { order, next } = sorting(view.sort, column, column === "duration" || column === "status");
  return h(
    "div",
    { role: "columnheader", class: column, "aria-sort": order },
    h("button", { onClick: () => update({ sort: next }) }, label),
  );
}

/**
 * What each column shows of a row, and its tooltip.
 * @param {Page} page @param {Row} row @param {number} longest @param {boolean} suspect
 * @param {Map<string, string>} shortNames
 * @returns {Record<string, [import("preact").ComponentChildren, string?]>}
 */
function cells({ index, view }, row, longest, suspect, shortNames) {
  const server = index.servers[row.server];
  const detail = (row.kind === "request" ? row.object : (row.error ?? row.object)) ?? "";
  const tag = suspect ? "suspect" : row.stream && "stream";
  return {
    start: [when(row.start, view.zone, 12), date(row.start, view.zone)],
    duration: [
      [
        h("b", null, lengthOf(row)),
        h("span", { class: "track" }, !row.stream && lengthOf(row) && bar(row, cssShare(row.length / longest))),
      ],
    ],
    request: [
      [tag && h("em", { class: "tag" }, tag), row.name, " ", h("small", null, detail)],
      `${row.name} ${detail}`,
    ],
    client: [clientName(row), [row.user, row.agent, row.address].filter(Boolean).join("\n")],
    cause: [causeLabel(row.cause)],
    status: [h("span", { class: row.error || (row.status ?? 0) >= 400 ? "failed" : "" }, status(row)), row.error],
    server: [
      [shortNames.get(placeName(server)), " ", row.kind !== "request" && h("small", null, programName(server))],
      serverName(server),
    ],
  };
}

/** @param {Page & {rows: Row[], open: Row | undefined, showRequests: boolean, longest: number}} props */
export function Table({ rows, open, showRequests, longest, ...page }) {
  const { index, view, update } = page;
  const { ref: grid, width } = useSize();
  const twoLines = width > 0 && width < ONE_LINE_WIDTH;
  const rowHeight = twoLines ? TWO_LINES_HEIGHT : LINE_HEIGHT;
  const [top, setTop] = useState(0);
  const [cursor, setCursor] = useState(0);

  /** @param {number} place */
  const reveal = (place) => {
    const element = /** @type {HTMLDivElement} */ (grid.current);
    const y = place * rowHeight;
    element.scrollTop = Math.min(y, Math.max(element.scrollTop, y + 2 * rowHeight - element.clientHeight));
    setTop(Math.floor(element.scrollTop / rowHeight));
    setCursor(place);
  };
  useLayoutEffect(() => {
    if (top > 0 || cursor > 0) reveal(0);
  }, [rows]);
  useLayoutEffect(() => {
    const place = open ? rows.indexOf(open) : -1;
    if (place >= 0) reveal(place);
  }, [rows, open, rowHeight]);

  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    const scrollsPanel = open && event.key.startsWith("Page");
    if (event.target !== grid.current || rows.length === 0 || scrollsPanel) return;
    if (event.key === "Enter" || event.key === " ") {
      update({ trace: rows[cursor].id });
    } else if (Object.hasOwn(MOVES, event.key)) {
      const place = Math.max(0, Math.min(rows.length - 1, cursor + MOVES[event.key]));
      reveal(place);
      if (open) update({ trace: rows[place].id }, "arrows");
    } else {
      return;
    }
    event.preventDefault();
  };

  // A column that is empty or the same throughout the report says nothing.
  const columns = useMemo(() => {
    const listed = index.rows.filter((row) => (row.kind === "request") === showRequests);
    /** @type {Record<string, boolean>} */
    const useless = {
      client: !listed.some(clientName),
      cause: !listed.some((row) => row.cause),
      status: !listed.some(status),
      server: index.servers.length === 1,
    };
    return COLUMNS.filter((column) => !useless[column]);
  }, [index, showRequests]);
  const suspects = useMemo(
    () => new Set(chosenFindings(index, view).flatMap((finding) => finding.suspects ?? [])),
    [index, view.finding, view.diagnosis],
  );
  const shortNames = useMemo(() => distinctParts(index.servers.map(placeName)), [index]);

  const first = Math.max(0, top - SPARE);
  const drawn = rows.slice(first, top + IN_SIGHT + SPARE).map((row, i) => {
    const place = first + i;
    const content = cells(page, row, longest, suspects.has(row.place), shortNames);
    return h(
      "div",
      {
        key: place, // so that a new selection reuses the elements
        id: `row-${place}`,
        role: "row",
        class: place === cursor ? "cursor" : "",
        style: { top: `${place * rowHeight}px` },
        "aria-rowindex": place + 2,
        "aria-selected": row === open,
        onClick: () => update({ trace: row.id }),
      },
      columns.map((column) =>
        h("div", { role: "gridcell", class: column, title: content[column][1] }, content[column][0]),
      ),
    );
  });

  return h(
    "div",
    {
      ref: grid,
      class: twoLines ? "table two-lines" : "table",
      role: "grid",
      tabIndex: 0,
      style: { "--row": `${rowHeight}px`, maxHeight: `${(IN_SIGHT + 1) * LINE_HEIGHT}px` },
      "aria-label": "Traces. Enter opens one.",
      "aria-rowcount": rows.length + 1,
      "aria-activedescendant": rows.length > 0 ? `row-${cursor}` : undefined,
      onScroll: () => setTop(Math.floor((grid.current?.scrollTop ?? 0) / rowHeight)),
      onKeyDown,
    },
    h(
      "div",
      { role: "row", class: "head" },
      columns.map((column) => columnHeader(page, column, column === "request" && !showRequests ? "name" : column)),
    ),
    h("div", { role: "rowgroup", style: { height: `${rows.length * rowHeight}px` } }, drawn),
    rows.length === 0 && h("p", { class: "empty" }, "Nothing matches this selection."),
  );
}
