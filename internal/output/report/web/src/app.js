import { h } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { Attempts, TellingLines } from "./broken.js";
import { Diagnoses } from "./diagnoses.js";
import { Findings } from "./findings.js";
import { Masthead, Notes, Nothing } from "./header.js";
import { useKeptFocus, useShortcuts } from "./keys.js";
import { Moments } from "./moments.js";
import { Panel } from "./panel/panel.js";
import { useMedia } from "./parts.js";
import { Requests } from "./requests.js";
import { prepareSearch, useSearch } from "./search.js";
import { select } from "./select.js";
import { Startups } from "./startups.js";
import { Timeline } from "./timeline/timeline.js";
import { Top } from "./traffic/top.js";
import { useView } from "./view.js";

/** Below this width the panel covers the page, as in styles/panel.css. */
const PANEL_COVERS = "(width < 1280px)";

/** Returns the theme in force, and sets it on the document. @param {string} chosen */
function useTheme(chosen) {
  const system = useMedia("(prefers-color-scheme: dark)") ? "dark" : "light";
  const theme = chosen === "light" || chosen === "dark" ? chosen : system;
  // Now, and not in an effect: the timeline reads its colours as it renders.
  document.documentElement.dataset.theme = theme;
  return theme;
}

/** @param {{index: Index}} props */
export function App({ index }) {
  const [view, update] = useView();
  const page = { index, view, update };
  const theme = useTheme(view.theme);
  useShortcuts(page);
  useKeptFocus();
  useEffect(() => prepareSearch(index), [index]);

  const matches = useSearch(index, view.search);
  const filters = [view.range, view.diagnosis, view.finding, view.server, view.cause, matches.mask];
  const selection = useMemo(() => select(index, view, matches.mask), filters);
  const open = useMemo(() => index.rows.find((row) => row.id === view.trace), [index, view.trace]);
  const covers = useMedia(PANEL_COVERS);

  const hasRows = index.rows.length > 0;
  const story = [
    h(Diagnoses, page),
    index.broken && [h(Attempts, page), h(TellingLines, page)],
    h("div", { class: "story" }, h(Timeline, { ...page, selection, open, theme }), h(Findings, page)),
    index.traffic && h(Top, { ...page, traffic: index.traffic }),
    hasRows && h(Requests, { ...page, selection, matches, open }),
    h(Moments, page),
    !index.broken && h(Startups, page),
  ];
  return [
    h(
      "div",
      { inert: covers && open !== undefined },
      h(Masthead, { ...page, theme }),
      h("main", null, hasRows || index.traffic ? story : h(Nothing, page), h(Notes, page)),
    ),
    open && h(Panel, { ...page, row: open, covers }),
  ];
}
