// The table's card: its search box and filters.

import { h } from "preact";
import { useMemo } from "preact/hooks";
import { between, number, serverName } from "./format.js";
import { causeLabel, choice } from "./parts.js";
import { chosenFindings, sortRows } from "./select.js";
import { Table } from "./table.js";
import { NO_FILTERS } from "./view.js";

/** @typedef {import("./view.js").Page} Page */

/** @param {Row} row */
const isRequest = (row) => row.kind === "request";

/** Counts rows by cause, the commonest first. @param {Row[]} rows @param {string} chosen */
function countCauses(rows, chosen) {
  const counts = new Map(chosen ? [[chosen, 0]] : []);
  for (const { cause } of rows) if (cause) counts.set(cause, (counts.get(cause) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

/** A chip for each filter that was set elsewhere on the page. @param {Page} page */
function activeFilters({ index, view, update }) {
  /** @param {string} text @param {Partial<import("./view.js").View>} undo */
  const chip = (text, undo) =>
    h(
      "button",
      { class: "chip active", title: "Remove this filter", onClick: () => update(undo) },
      h("span", null, text),
      "×",
    );
  const [finding] = chosenFindings(index, view);
  const server = index.servers[Number(view.server) - 1];
  return [
    finding && chip(finding.title, { finding: "", group: "" }),
    view.range && chip(between(view.range, view.zone), { range: null }),
    server && chip(serverName(server), { server: "" }),
  ];
}

/** @param {Page & {selected: Row[], anyCause: Row[], open: Row | undefined}} props */
export function Requests({ selected, anyCause, open, ...page }) {
  const { index, view, update } = page;
  const requests = useMemo(() => selected.filter(isRequest).length, [selected]);
  const others = selected.length - requests;
  const showRequests = view.list ? view.list !== "others" : requests > 0 || others === 0;
  /** @param {Row} row */
  const listed = (row) => isRequest(row) === showRequests;
  const rows = useMemo(() => sortRows(index, selected.filter(listed), view.sort), [selected, showRequests, view.sort]);
  const causes = useMemo(() => countCauses(anyCause.filter(listed), view.cause), [anyCause, showRequests, view.cause]);
  const filtered = selected.length < index.rows.length;

  return h(
    "section",
    { class: "card requests", "aria-label": "Requests" },
    h(
      "header",
      null,
      choice(
        "List",
        [
          ["requests", `Requests ${number(requests)}`],
          ["others", `Other traces ${number(others)}`],
        ],
        showRequests ? "requests" : "others",
        (list) => update({ list }),
      ),
      causes.map(([cause, n]) =>
        h(
          "button",
          {
            key: cause,
            class: "chip",
            value: cause,
            "aria-pressed": view.cause === cause,
            onClick: () => update({ cause: view.cause === cause ? "" : cause }),
          },
          causeLabel(cause),
          h("small", null, number(n)),
        ),
      ),
      activeFilters(page),
      filtered && h("button", { class: "link clear", onClick: () => update(NO_FILTERS) }, "Clear all"),
      h("input", {
        key: "search",
        id: "search",
        type: "search",
        value: view.search,
        placeholder: "Search: leases  user:admin  -kubelet",
        "aria-label": "Search by request, client, user, cause, status, server or audit ID",
        spellcheck: false,
        autocomplete: "off",
        onInput: (event) => update({ search: /** @type {HTMLInputElement} */ (event.target).value }, true),
      }),
    ),
    h(Table, { ...page, rows, open, showRequests }),
  );
}
