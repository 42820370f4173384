// The keys that work anywhere on the page, and where the focus goes.

import { useLayoutEffect } from "preact/hooks";
import { NO_FILTERS } from "./view.js";

/** @typedef {import("./view.js").Page} Page */

/** How many of the panel's heights each key scrolls it by. @type {Record<string, number>} */
const PANEL_PAGES = { PageDown: 0.9, PageUp: -0.9 };

/** Esc undoes one thing at a time, the innermost first. @param {Page} page @param {boolean} typing */
function escapeFrom({ view, update }, typing) {
  if (view.trace) update({ trace: "" });
  else if (typing && view.search) update({ search: "" });
  else update(NO_FILTERS);
}

/** @param {Page} page */
export function useShortcuts(page) {
  useLayoutEffect(() => {
    /** @param {KeyboardEvent} event */
    const onKey = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const typing = event.target instanceof HTMLInputElement;
      const panel = document.querySelector(".panel > .scroller");
      if (event.key === "Escape") escapeFrom(page, typing);
      else if (event.key === "/" && !typing) document.getElementById("search")?.focus();
      else if (panel && Object.hasOwn(PANEL_PAGES, event.key))
        panel.scrollTop += PANEL_PAGES[event.key] * panel.clientHeight;
      else return;
      event.preventDefault();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [page.view]);
}

/**
 * When a change of view removes the element that has the focus, this gives the focus to the
 * card that held it. The browser would drop it, and the next Tab would start from the top.
 */
export function useKeptFocus() {
  const focused = document.activeElement;
  const card = focused?.closest(".card");
  useLayoutEffect(() => {
    if (!focused || focused.isConnected || !card?.isConnected) return;
    const heir = card.querySelector(".table") ?? card.querySelector("button:enabled");
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  });
}
