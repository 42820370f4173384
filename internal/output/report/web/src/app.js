import { h } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Findings } from "./findings.js";
import { Masthead, Notes, Nothing, Verdict } from "./header.js";
import { Panel } from "./panel/panel.js";
import { Requests } from "./requests.js";
import { selectRows } from "./select.js";
import { Startups } from "./startups.js";
import { Timeline } from "./timeline/timeline.js";
import { NO_FILTERS, useView } from "./view.js";

/** Returns the theme in force, and sets it on the document. @param {string} chosen */
function useTheme(chosen) {
  const system = useMemo(() => matchMedia("(prefers-color-scheme: dark)"), []);
  const [dark, setDark] = useState(system.matches);
  useEffect(() => {
    system.onchange = () => setDark(system.matches);
  }, [system]);
  const theme = chosen === "light" || chosen === "dark" ? chosen : dark ? "dark" : "light";
  // Now, and not in an effect: the timeline reads its colours in one of its own, which runs first.
  document.documentElement.dataset.theme = theme;
  return theme;
}

/** The keys that work anywhere on the page. @param {import("./view.js").Page} page */
function useShortcuts({ view, update }) {
  useLayoutEffect(() => {
    /** @param {KeyboardEvent} event */
    const onKey = (event) => {
      if (event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey) return;
      if (event.key === "Escape") update(view.trace ? { trace: "" } : NO_FILTERS);
      if (event.key === "/") {
        event.preventDefault();
        document.getElementById("search")?.focus();
      }
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [view.trace, update]);
}

/** @param {{index: Index}} props */
export function App({ index }) {
  const [view, update] = useView();
  const page = { index, view, update };
  const theme = useTheme(view.theme);
  useShortcuts(page);

  const filters = [view.range, view.finding, view.group, view.server, view.search];
  const anyCause = useMemo(() => selectRows(index, view), filters);
  const selected = useMemo(
    () => (view.cause ? anyCause.filter((row) => row.cause === view.cause) : anyCause),
    [anyCause, view.cause],
  );
  const open = useMemo(() => index.rows.find((row) => row.id === view.trace), [index, view.trace]);

  return [
    h(Masthead, { ...page, theme }),
    h(
      "main",
      null,
      index.rows.length === 0
        ? h(Nothing, page)
        : [
            h(Verdict, page),
            h("div", { class: "story" }, h(Findings, page), h(Timeline, { ...page, selected, open, theme })),
            h(Requests, { ...page, selected, anyCause, open }),
            h(Startups, page),
          ],
      h(Notes, page),
    ),
    open && h(Panel, { ...page, row: open }),
  ];
}
