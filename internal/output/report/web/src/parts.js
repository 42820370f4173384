// Small pieces that several parts of the page use.

import { h } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { hueOfCause, hueOfClass } from "./hues.js";

/** @param {number} share from 0 to 1 */
export const percent = (share) => `${(Math.min(1, share || 0) * 100).toFixed(2)}%`;

/** @param {string} hue */
export const swatch = (hue) => h("i", { class: `swatch ${hue}` });

/** @param {string | undefined} cause */
export const causeLabel = (cause) => cause && [swatch(hueOfCause(cause)), cause];

/** Sets the parts of one of explain's sentences that are in backticks as code. @param {string} text */
export const prose = (text) => text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code", null, part) : part));

/** A row's bar, coloured by where its time went. @param {Row} row @param {string} width */
export function bar(row, width) {
  const parts = row.bar?.map((p) => h("i", { class: hueOfClass(p.class), style: { flexGrow: p.length / row.length } }));
  return h("span", { class: "bar", style: { width } }, parts ?? h("i", { class: "lifecycle", style: { flexGrow: 1 } }));
}

/**
 * Buttons of which one is pressed.
 * @template {string} T
 * @param {string} label @param {[T, string][]} options @param {string} value @param {(value: T) => void} choose
 */
export function choice(label, options, value, choose) {
  return h(
    "div",
    { class: "choice", role: "group", "aria-label": label },
    options.map(([key, text]) =>
      h("button", { value: key, "aria-pressed": key === value, onClick: () => choose(key) }, text),
    ),
  );
}

/** Follows the inner size of the element that is given the ref. */
export function useSize() {
  const ref = useRef(/** @type {HTMLDivElement | null} */ (null));
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = /** @type {HTMLDivElement} */ (ref.current);
    const measure = () => {
      const { clientWidth: width, clientHeight: height } = element;
      setSize((old) => (old.width === width && old.height === height ? old : { width, height }));
    };
    measure();
    // A frame later, because a change of size from inside the observer is an error.
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return { ref, ...size };
}
