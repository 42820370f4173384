// The lanes, and what the pointer and the keys do in them.

import { h } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { clientName, clock, duration, lengthOf } from "../format.js";
import { causeLabel } from "../parts.js";
import { gapMarks } from "./axis.js";
import { describeCharts } from "./charts.js";
import { draw } from "./draw.js";
import { boxAt } from "./layout.js";
import { readLook } from "./palette.js";

/** @typedef {import("./layout.js").Box} Box */
/** @typedef {{factor?: number, about?: number, pan?: number}} Move */

/** What is under the pointer. @typedef {{box?: Box, text: import("preact").ComponentChildren, clientX: number, clientY: number}} Hover */

const LEAST_DRAG = 5;

/** Turns of the wheel that are no further apart than this are one gesture, and one step of history. */
const WHEEL_PAUSE_MS = 1000;

/** @type {Record<string, Move>} */
const KEYS = {
  "+": { factor: 2 },
  "=": { factor: 2 },
  "-": { factor: 0.5 },
  0: { factor: 0 },
  ArrowLeft: { pan: -0.25 },
  ArrowRight: { pan: 0.25 },
};

/** @param {Box} box @param {string} name */
function outline({ left, right, top, height }, name) {
  const style = {
    left: `${Math.round(left)}px`,
    top: `${top}px`,
    width: `${Math.round(right - left)}px`,
    height: `${height}px`,
  };
  return h("div", { class: `outline ${name}`, style });
}

/** @param {Row} row @param {import("../format.js").Zone} zone */
function describeRow(row, zone) {
  const facts = [lengthOf(row), `from ${clock(row.start, zone)}`, clientName(row)];
  return [
    h("p", null, h("b", null, row.name), " ", row.object),
    h("p", { class: "quiet" }, facts.filter(Boolean).join(" · ")),
    row.cause && h("p", null, causeLabel(row.cause)),
    row.error && h("p", { class: "failed" }, row.error),
  ];
}

/** @param {Hover} hover */
function tooltip({ text, clientX, clientY }) {
  const side = clientX > innerWidth / 2 ? { right: `${innerWidth - clientX}px` } : { left: `${clientX + 12}px` };
  const below = clientY < innerHeight - 160;
  const level = below ? { top: `${clientY + 16}px` } : { bottom: `${innerHeight - clientY + 12}px` };
  return h("div", { class: "tooltip", style: { ...side, ...level } }, text);
}

/** Shades the time with no ready apiserver. @param {Period[]} outages @param {import("./scale.js").Scale} scale */
function outageMarks(outages, scale) {
  return outages.map(({ start, end }) => {
    const [left, right] = [Math.max(0, scale.x(start)), Math.min(scale.width, scale.x(end))];
    const text = `No ready apiserver for ${duration(end - start)}`;
    const style = { left: `${left}px`, width: `${right - left}px` };
    return left < right && h("div", { class: "outage", style }, right - left > 190 && h("span", null, text));
  });
}

/**
 * @param {import("../view.js").Page & {
 *   scene: Parameters<typeof draw>[1], open: Row | undefined, theme: string, move: (move: Move, gesture?: unknown) => void
 * }} props
 */
export function Plot({ index, view, update, scene, open, theme, move }) {
  const { scale, lanes, height } = scene;
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const [hover, setHover] = useState(/** @type {Hover | null} */ (null));
  const [drag, setDrag] = useState(/** @type {{from: number, to: number} | null} */ (null));
  const look = useMemo(readLook, [theme]);
  const wheel = useRef({ lastTurn: -Infinity, gesture: Symbol() });
  const heldKey = useRef(Symbol());
  useLayoutEffect(() => {
    if (canvas.current && height > 0) draw(canvas.current, scene, look);
    setHover(null);
  }, [scene, look]);

  /** @param {MouseEvent} event @returns {[number, number]} */
  const pointOf = (event) => {
    const { left, top } = /** @type {HTMLCanvasElement} */ (canvas.current).getBoundingClientRect();
    return [Math.max(0, Math.min(scale.width, event.clientX - left)), event.clientY - top];
  };

  const gestures = {
    /** @param {PointerEvent} event */
    onPointerDown(event) {
      if (event.button !== 0) return;
      canvas.current?.setPointerCapture(event.pointerId);
      const [x] = pointOf(event);
      setDrag({ from: x, to: x });
    },
    /** @param {PointerEvent} event */
    onPointerMove(event) {
      const [x, y] = pointOf(event);
      if (drag) {
        setDrag({ from: drag.from, to: x });
        setHover(null);
        return;
      }
      const box = boxAt(lanes, x, y);
      const text = box
        ? describeRow(box.row, view.zone)
        : scene.charts && describeCharts(scene.charts, x, y, view.zone);
      setHover(text ? { box, text, clientX: event.clientX, clientY: event.clientY } : null);
    },
    /** @param {PointerEvent} event */
    onPointerUp(event) {
      if (!drag) return;
      setDrag(null);
      const [x, y] = pointOf(event);
      if (Math.abs(x - drag.from) < LEAST_DRAG) {
        update({ trace: boxAt(lanes, x, y)?.row.id ?? "" });
      } else {
        const [start, end] = [scale.time(Math.min(x, drag.from)), scale.time(Math.max(x, drag.from))];
        update({ range: { start: Math.floor(start), end: Math.ceil(end) }, finding: "" });
      }
    },
    onPointerCancel: () => setDrag(null),
    onPointerLeave: () => setHover(null),
    /** A plain wheel is left to scroll the page. A pinch arrives as a wheel with Ctrl. @param {WheelEvent} event */
    onWheel(event) {
      const paused = event.timeStamp - wheel.current.lastTurn > WHEEL_PAUSE_MS;
      const gesture = paused ? Symbol() : wheel.current.gesture;
      wheel.current = { lastTurn: event.timeStamp, gesture };
      const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (event.ctrlKey || event.metaKey) {
        const factor = Math.exp(Math.max(-0.4, Math.min(0.4, -event.deltaY / 100)));
        move({ factor, about: scale.time(pointOf(event)[0]) }, gesture);
      } else if (sideways && view.range) {
        move({ pan: (event.deltaX || event.deltaY) / scale.width }, gesture);
      } else {
        return;
      }
      event.preventDefault();
    },
    /** @param {KeyboardEvent} event */
    onKeyDown(event) {
      if (!Object.hasOwn(KEYS, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      if (!event.repeat) heldKey.current = Symbol();
      move(KEYS[event.key], heldKey.current);
    },
  };

  const lane = open && lanes[open.server];
  const opened = lane?.bars.find((box) => box.row === open) ?? lane?.marks.find((box) => box.row === open);
  return h(
    "div",
    { class: "plot" },
    gapMarks(scale),
    outageMarks(index.outages ?? [], scale),
    h("canvas", {
      ref: canvas,
      tabIndex: 0,
      role: "application",
      "aria-label":
        "Timeline. Plus and minus zoom, the arrows pan, and 0 shows everything. The table lists the same requests.",
      style: { width: `${scale.width}px`, height: `${height}px`, cursor: hover?.box ? "pointer" : "crosshair" },
      ...gestures,
    }),
    opened && outline(opened, "opened"),
    hover?.box && outline(hover.box, "hovered"),
    hover && tooltip(hover),
    drag &&
      drag.to !== drag.from &&
      h("div", {
        class: "brush",
        style: { left: `${Math.min(drag.from, drag.to)}px`, width: `${Math.abs(drag.to - drag.from)}px` },
      }),
  );
}
