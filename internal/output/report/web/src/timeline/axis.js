import { h } from "preact";
import { clock, DAY, date, day, duration, HOUR, MINUTE, SECOND, zoneOffset } from "../format.js";

/** @typedef {import("./scale.js").Scale} Scale */
/** @typedef {{x: number, time: string, day: string}} Tick */

const STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].map((n) => n * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 7, 14, 28, 91, 364].map((n) => n * DAY),
];

const TICK_SPACING = 100;
const LEAST_SPACING = 64; // in a narrow window
const CHARACTER_WIDTH = 6.4;

/**
 * Labels round times, and the start of each segment that is too short to hold one.
 * @param {Scale} scale @param {import("../format.js").Zone} zone @returns {Tick[]}
 */
export function makeTicks(scale, zone) {
  const spacing = Math.min(TICK_SPACING, Math.max(LEAST_SPACING, scale.width / 4));
  const step = STEPS.find((s) => s * scale.speed >= spacing) ?? Math.ceil(TICK_SPACING / scale.speed / DAY) * DAY;
  const dayOf = scale.time(scale.width) - scale.time(0) > 300 * DAY ? date : day;
  /** @type {Tick[]} */
  const ticks = [];
  let [free, lastDay] = [0, ""];
  /** @param {number} time @param {number} length of the label */
  const add = (time, length) => {
    const [x, today] = [scale.x(time), dayOf(time, zone)];
    const end = x + Math.max(today.length, length) * CHARACTER_WIDTH + 8;
    if (x < free || end > scale.width + 6) return;
    ticks.push({ x, time: length > 0 ? clock(time, zone, length) : "", day: today === lastDay ? "" : today });
    [free, lastDay] = [end, today];
  };
  const length = step >= DAY ? 0 : step >= MINUTE ? 5 : step >= SECOND ? 8 : step >= 100 ? 10 : 12;
  for (const { start, end, left, right } of scale.segments) {
    if (scale.gaps.length > 0 && right - left < 2 * TICK_SPACING) {
      add(start, step >= MINUTE ? 5 : 8);
      continue;
    }
    const offset = zoneOffset(start, zone);
    for (let time = Math.ceil((start + offset) / step) * step - offset; time < end; time += step) add(time, length);
  }
  return ticks;
}

/** @param {Tick[]} ticks */
export function axis(ticks) {
  return ticks.map(({ x, time, day }) =>
    h("span", { class: "tick", style: { left: `${x}px` } }, h("b", null, day), time),
  );
}

/** Shades each squeezed stretch, and says how much time it stands for. @param {Scale} scale */
export function gapMarks({ gaps }) {
  return gaps.map(({ start, end, left, right }) =>
    h(
      "div",
      { class: "gap", style: { left: `${left}px`, width: `${right - left}px` } },
      h("span", { class: right - left < 48 ? "upright" : "" }, duration(end - start)),
    ),
  );
}
