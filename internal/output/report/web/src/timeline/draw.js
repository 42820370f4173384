import { clientName, duration } from "../format.js";
import { HUES, hueOfCause, hueOfClass } from "../hues.js";

/** @typedef {import("./layout.js").Box} Box */
/** @typedef {import("./layout.js").Lane} Lane */
/** @typedef {{place: number, finding: Finding, left: number, right: number, faded: boolean}} Band */
/** @typedef {CanvasRenderingContext2D} Pen */

const FADED = 0.2;
const LEAST_LABELLED = 13; // the height of a bar that has room for text

/** Reads the theme's colours from the style sheet. @param {HTMLElement} element @param {Pen} pen */
function readPalette(element, pen) {
  const style = getComputedStyle(element);
  /** @param {string} name */
  const colour = (name) => style.getPropertyValue(`--${name}`);
  /** @type {Record<string, string>} */
  const palette = {};
  for (const name of [...Object.keys(HUES), "lifecycle", "lifecycle-soft", "text", "quiet", "line", "card", "failed"]) {
    palette[name] = colour(name);
  }
  pen.font = `500 11px ${style.fontFamily}`;
  return palette;
}

/** @typedef {ReturnType<typeof readPalette>} Palette */

/**
 * @param {HTMLCanvasElement} canvas
 * @param {object} scene
 * @param {import("./scale.js").Scale} scene.scale
 * @param {number} scene.height
 * @param {Lane[]} scene.lanes
 * @param {Band[]} scene.bands
 * @param {{x: number}[]} scene.ticks
 * @param {Set<Row> | null} scene.selected the rows that are not faded; null for all
 */
export function draw(canvas, { scale, height, lanes, bands, ticks, selected }) {
  canvas.width = scale.width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  const palette = readPalette(canvas, pen);

  pen.fillStyle = palette.line;
  for (const lane of lanes.slice(1)) pen.fillRect(0, lane.top, scale.width, 1);
  pen.globalAlpha = 0.5;
  if (scale.gaps.length === 0) for (const { x } of ticks) pen.fillRect(Math.round(x), 0, 1, height);
  for (const { finding, left, right, faded } of bands) {
    pen.globalAlpha = faded ? 0.04 : 0.11;
    pen.fillStyle = palette[hueOfCause(finding.cause)];
    pen.fillRect(left, 0, right - left, height);
  }

  /** @param {Box} box */
  const isFaded = (box) => selected !== null && !selected.has(box.row);
  for (const lane of lanes) {
    // Where thin bars share pixels, the selected ones must be on top.
    for (const faded of [true, false]) {
      pen.globalAlpha = faded ? FADED : 1;
      const bars = lane.bars.filter((box) => isFaded(box) === faded);
      drawBars(pen, palette, bars, scale);
      drawMarks(
        pen,
        palette,
        lane.marks.filter((box) => isFaded(box) === faded),
      );
    }
    if (lane.bars[0]?.height >= LEAST_LABELLED) drawLabels(pen, palette, lane.bars, scale.width, isFaded);
  }
}

/** The hue of a bar's longest part. @param {Row} row */
const mainHue = ({ bar = [] }) => hueOfClass(bar.reduce((a, b) => (b.length > a.length ? b : a), bar[0])?.class);

/** Black or white, whichever can be read on a hue. @param {Palette} palette @param {string} hue */
function inkOn(palette, hue) {
  const hex = palette[hue];
  const [red, green, blue] = [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 118 ? "#000" : "#fff";
}

/** @param {Pen} pen @param {Palette} palette @param {Box[]} bars @param {import("./scale.js").Scale} scale */
function drawBars(pen, palette, bars, scale) {
  let hue = "";
  /** Setting a fill is slow, and most neighbours share one. @param {string} next */
  const use = (next) => {
    if (next !== hue) pen.fillStyle = palette[next];
    hue = next;
  };
  let covered = { top: -1, left: 0, right: 0 };
  for (const { row, left, right, top, height } of bars) {
    const parts = row.bar ?? [];
    const [from, to] = [Math.round(left), Math.round(right)];
    if (top === covered.top && from >= covered.left && to <= covered.right) continue;
    covered = { top, left: from, right: to };
    if (to - from < 6) {
      use(row.error ? "failed" : mainHue(row));
      pen.fillRect(from, top, to - from, height);
    } else {
      let [time, x] = [row.start, from];
      for (const part of parts) {
        time += part.length;
        const end = Math.min(to, Math.round(scale.x(time)));
        if (end <= x) continue;
        use(hueOfClass(part.class));
        pen.fillRect(x, top, end - x, height);
        x = end;
      }
    }
    if (row.error && height > 2 && to - from >= 6) {
      use("failed");
      pen.fillRect(to, top, 2, height);
    }
  }
}

/**
 * Names each bar where there is room: beside it, or else on it.
 * @param {Pen} pen @param {Palette} palette @param {Box[]} bars @param {number} width @param {(box: Box) => boolean} isFaded
 */
function drawLabels(pen, palette, bars, width, isFaded) {
  /** @type {number[]} */
  const nextLeft = [];
  for (const box of bars.toReversed()) {
    const { row, left, right, level, top, height } = box;
    const limit = nextLeft[level] ?? width;
    nextLeft[level] = left;
    if (right - left < 90) continue;
    const text = [row.name, clientName(row), duration(row.length)].filter(Boolean).join("  ·  ");
    const size = pen.measureText(text).width;
    const inside = size + 16 < right - Math.max(0, left);
    if (!inside && right + size + 14 > limit) continue;
    const x = inside ? Math.max(0, left) + 7 : right + 7;
    pen.globalAlpha = isFaded(box) ? 0.45 : 1;
    pen.fillStyle = inside && !isFaded(box) ? inkOn(palette, mainHue(row)) : palette.text;
    pen.fillText(text, x, top + height / 2 + 0.5);
  }
}

/** @param {Pen} pen @param {Palette} palette @param {Box[]} marks */
function drawMarks(pen, palette, marks) {
  for (const { row, left, right, top, height } of marks.filter((box) => box.row.kind !== "incident")) {
    const width = Math.max(4, right - left);
    pen.beginPath();
    pen.roundRect(Math.round(left) + 0.5, top + 0.5, Math.round(width) - 1, height - 1, 3);
    pen.fillStyle = row.kind === "startup" ? palette["lifecycle-soft"] : palette.card;
    pen.strokeStyle = row.error ? palette.failed : palette.lifecycle;
    pen.setLineDash(row.kind === "startup" ? [] : [2, 2]);
    pen.fill();
    pen.stroke();
    const text = [`${row.kind} ${duration(row.length)}`, row.kind].find((t) => pen.measureText(t).width + 8 < width);
    pen.fillStyle = palette.text;
    if (text) pen.fillText(text, Math.max(0, left) + 4, top + height / 2 + 0.5);
  }
  pen.setLineDash([]);
  pen.strokeStyle = palette.card;
  for (const { row, left, right, top, height } of marks.filter((box) => box.row.kind === "incident")) {
    const [x, y, radius] = [(left + right) / 2, top + height / 2, (right - left) / 2 + 0.5];
    pen.beginPath();
    for (const [dx, dy] of [
      [0, -1],
      [1, 0],
      [0, 1],
      [-1, 0],
    ])
      pen.lineTo(x + dx * radius, y + dy * radius);
    pen.closePath();
    pen.fillStyle = row.error ? palette.failed : palette.quiet;
    pen.fill();
    pen.stroke();
  }
}
