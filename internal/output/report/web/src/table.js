// A table that draws only the rows in sight.

import { h } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { clientName, clock, date, day, duration, serverName, status, userName } from "./format.js";
import { bar, causeLabel, percent } from "./parts.js";
import { chosenFindings } from "./select.js";

/** @typedef {import("./view.js").Page} Page */

const ROW_HEIGHT = 30; // as in styles/table.css
const IN_SIGHT = 14;
const SPARE = 10; // rows drawn beyond each edge, so that scrolling shows no blanks

const COLUMNS = ["start", "duration", "request", "client", "user", "cause", "status", "server"];

/** @type {Record<string, number>} */
const MOVES = { ArrowDown: 1, ArrowUp: -1, PageDown: IN_SIGHT, PageUp: -IN_SIGHT, End: Infinity, Home: -Infinity };

/** @param {Page} page @param {string} column @param {string} label */
function columnHeader({ view, update }, column, label) {
  const order = view.sort === column ? "ascending" : view.sort === `-${column}` ? "descending" : undefined;
  const descend = order ? order === "ascending" : column === "duration" || column === "status";
  return h(
    "div",
    { role: "columnheader", class: column, "aria-sort": order },
    h("button", { onClick: () => update({ sort: descend ? `-${column}` : column }) }, label),
  );
}

/**
 * What each column shows of a row, and its tooltip.
 * @param {Page} page @param {Row} row @param {number} longest @param {boolean} suspect
 * @returns {Record<string, [import("preact").ComponentChildren, string?]>}
 */
function cells({ index, view }, row, longest, suspect) {
  const server = serverName(index.servers[row.server]);
  const tag = suspect ? "suspect" : row.stream && "stream";
  return {
    start: [
      [h("small", null, day(row.start, view.zone)), " ", clock(row.start, view.zone)],
      date(row.start, view.zone),
    ],
    duration: [
      [
        h("b", null, duration(row.length)),
        h("span", { class: "track" }, !row.stream && bar(row, percent(row.length / longest))),
      ],
    ],
    request: [
      [tag && h("em", { class: "tag" }, tag), row.name, " ", h("small", null, row.object)],
      `${row.name} ${row.object ?? ""}`,
    ],
    client: [clientName(row), [row.client, row.address].filter(Boolean).join("\n")],
    user: [userName(row), row.user],
    cause: [causeLabel(row.cause)],
    status: [h("span", { class: row.error || (row.status ?? 0) >= 400 ? "failed" : "" }, status(row)), row.error],
    server: [server, server],
  };
}

/** @param {Page & {rows: Row[], open: Row | undefined, showRequests: boolean}} props */
export function Table({ rows, open, showRequests, ...page }) {
  const { index, view, update } = page;
  const grid = useRef(/** @type {HTMLDivElement | null} */ (null));
  const [top, setTop] = useState(0);
  const [cursor, setCursor] = useState(0);

  /** @param {number} place */
  const reveal = (place) => {
    const element = /** @type {HTMLDivElement} */ (grid.current);
    const y = place * ROW_HEIGHT;
    element.scrollTop = Math.min(y, Math.max(element.scrollTop, y + 2 * ROW_HEIGHT - element.clientHeight));
    setTop(Math.floor(element.scrollTop / ROW_HEIGHT));
    setCursor(place);
  };
  useLayoutEffect(() => reveal(0), [rows]);
  useLayoutEffect(() => {
    const place = open ? rows.indexOf(open) : -1;
    if (place >= 0) reveal(place);
  }, [rows, open]);

  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    if (event.target !== grid.current || rows.length === 0) return;
    if (event.key === "Enter" || event.key === " ") {
      update({ trace: rows[cursor].id });
    } else if (Object.hasOwn(MOVES, event.key)) {
      const place = Math.max(0, Math.min(rows.length - 1, cursor + MOVES[event.key]));
      reveal(place);
      if (open) update({ trace: rows[place].id }, true);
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
      user: !listed.some((row) => row.user),
      status: !listed.some(status),
      server: index.servers.length === 1,
    };
    return COLUMNS.filter((column) => !useless[column]);
  }, [index, showRequests]);
  const longest = useMemo(
    () => rows.reduce((most, row) => (row.stream ? most : Math.max(most, row.length)), 0),
    [rows],
  );
  const suspects = useMemo(
    () => new Set(chosenFindings(index, view).flatMap((f) => f.suspects?.map((place) => index.rows[place]) ?? [])),
    [index, view.finding, view.group],
  );

  const first = Math.max(0, top - SPARE);
  const drawn = rows.slice(first, top + IN_SIGHT + SPARE).map((row, i) => {
    const place = first + i;
    const content = cells(page, row, longest, suspects.has(row));
    return h(
      "div",
      {
        key: row.id,
        id: `row-${place}`,
        role: "row",
        class: place === cursor ? "cursor" : "",
        style: { top: `${place * ROW_HEIGHT}px` },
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
      class: "table",
      role: "grid",
      tabIndex: 0,
      style: { maxHeight: `${(IN_SIGHT + 1) * ROW_HEIGHT}px` },
      "aria-label": "Traces. Enter opens one.",
      "aria-rowcount": rows.length + 1,
      "aria-activedescendant": rows.length > 0 ? `row-${cursor}` : undefined,
      onScroll: () => setTop(Math.floor((grid.current?.scrollTop ?? 0) / ROW_HEIGHT)),
      onKeyDown,
    },
    h(
      "div",
      { role: "row", class: "head" },
      columns.map((column) => columnHeader(page, column, column === "request" && !showRequests ? "name" : column)),
    ),
    h("div", { role: "rowgroup", style: { height: `${rows.length * ROW_HEIGHT}px` } }, drawn),
    rows.length === 0 && h("p", { class: "empty" }, "Nothing matches this selection."),
  );
}
