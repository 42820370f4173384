// Draws the strip at the top of a lane: startups, shutdowns, elections, exits and other incidents.

import { duration } from "../format.js";
import { isPoint } from "./layout.js";

/** @typedef {import("./layout.js").Box} Box */
/** @typedef {import("./palette.js").Palette} Palette */
/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {{left: number, right: number}} Pixels */

const FADED = 0.25;
/** The ground and the ink of the flags that must stand out. @type {Record<string, [string, string]>} */
const FLAG_COLOURS = { died: ["failed", "card"], election: ["text", "card"] };

/** @param {Box} box */
const standsOut = ({ row }) => Object.hasOwn(FLAG_COLOURS, row.mark ?? "");

const FLAG_WIDTH = 36; // about

/** @param {Row} row */
const isAlarming = (row) => row.error !== undefined && row.severity !== "harmless";

/** Where a text can start in a box without lying under a mark, or undefined. @param {Box} box @param {number} size @param {Pixels[]} covered in order */
function roomFor({ left, right }, size, covered) {
  let x = Math.max(0, left) + 4;
  for (const mark of covered) {
    if (mark.right > x && mark.left < x + size) x = mark.right + 2;
  }
  return x + size + 4 < right ? x : undefined;
}

/** @param {Pen} pen @param {Palette} palette @param {Box[]} marks @param {import("./draw.js").Scene} scene */
export function drawMarks(pen, palette, marks, { mask, scale }) {
  /** @param {Box[]} boxes @param {(box: Box) => void} drawOne */
  const drawAll = (boxes, drawOne) => {
    let last = { left: Number.NaN, alpha: 0 };
    for (const box of boxes) {
      const now = { left: Math.round(box.left), alpha: mask[box.row.place] ? 1 : FADED };
      // A storm has thousands of marks, and most would hide each other.
      if (now.left === last.left && now.alpha <= last.alpha) continue;
      last = now;
      pen.globalAlpha = now.alpha;
      drawOne(box);
    }
  };
  const lifecycles = marks.filter(({ row }) => !isPoint(row));
  const incidents = marks.filter(({ row }) => isPoint(row) && !row.mark);
  const named = marks.filter(({ row }) => isPoint(row) && row.mark);
  const covered = marks
    .filter(({ row }) => isPoint(row) && (row.mark || isAlarming(row)))
    .map(({ row, left, right }) => ({ left, right: row.mark ? right + FLAG_WIDTH : right }));
  drawAll(lifecycles, (box) => drawLifecycle(pen, palette, box, covered));
  drawAll(incidents, (box) => drawIncident(pen, palette, box, scale.x(box.row.start + box.row.length)));

  // Those that must stand out come last, and so lie on top. A word that one would partly hide is left out.
  const loud = named.filter(standsOut);
  let free = 0;
  drawAll(
    named.filter((box) => !standsOut(box)),
    (box) => {
      const isHidden = loud.some(({ left }) => Math.abs(left - box.left) < FLAG_WIDTH);
      const next = drawNamed(pen, palette, box, { left: isHidden ? Infinity : free, right: scale.width });
      if (!isHidden) free = next;
    },
  );
  free = 0;
  drawAll(loud, (box) => {
    free = drawNamed(pen, palette, box, { left: free, right: scale.width });
  });
  pen.globalAlpha = 1;
}

/** @param {Pen} pen @param {Palette} palette @param {Box} box @param {Pixels[]} covered */
function drawLifecycle(pen, palette, box, covered) {
  const { row, left, right, top, height } = box;
  const width = Math.max(4, right - left);
  pen.beginPath();
  pen.roundRect(Math.round(left) + 0.5, top + 0.5, Math.round(width) - 1, height - 1, 3);
  pen.fillStyle = row.kind === "startup" ? palette["lifecycle-soft"] : palette.card;
  pen.strokeStyle = row.error ? palette.failed : palette.lifecycle;
  pen.setLineDash(row.kind === "startup" ? [] : [2, 2]);
  pen.fill();
  pen.stroke();
  pen.setLineDash([]);
  pen.fillStyle = palette.text;
  for (const text of [`${row.kind} ${duration(row.length)}`, row.kind]) {
    const x = roomFor(box, pen.measureText(text).width, covered);
    if (x === undefined) continue;
    pen.fillText(text, x, top + height / 2 + 0.5);
    return;
  }
}

/** A diamond, and a line for as long as its error was repeated. @param {Pen} pen @param {Palette} palette @param {Box} box @param {number} end */
function drawIncident(pen, palette, { row, left, right, top, height }, end) {
  // Healthy starts print many lines of note. Those keep small, and below the startup's name.
  const [y, radius] = isAlarming(row) ? [top + height / 2, (right - left) / 2] : [top + height, 3.5];
  const x = (left + right) / 2;
  pen.fillStyle = isAlarming(row) ? palette.failed : palette.quiet;
  if (end > right) pen.fillRect(x, top + height, end - x, 1);
  pen.beginPath();
  pen.moveTo(x, y - radius);
  pen.lineTo(x + radius, y);
  pen.lineTo(x, y + radius);
  pen.lineTo(x - radius, y);
  pen.closePath();
  pen.strokeStyle = palette.card;
  pen.fill();
  pen.stroke();
}

/**
 * A post, with its word on a flag if there is room. It returns where the room for the next flag begins.
 * @param {Pen} pen @param {Palette} palette @param {Box} box @param {Pixels} room
 */
function drawNamed(pen, palette, { row, left, right, top, height }, room) {
  const x = Math.round((left + right) / 2);
  const word = row.mark ?? "";
  const width = pen.measureText(word).width + 8;
  const from = x + width > room.right ? x - width : x;
  const [ground, ink] = FLAG_COLOURS[word] ?? ["lifecycle-soft", "text"];
  pen.fillStyle = palette[ground];
  pen.fillRect(x - 1, top - 2, 2, height + 4);
  if (from < room.left) return room.left;
  pen.fillRect(from, top, width, height);
  pen.fillStyle = palette[ink];
  pen.fillText(word, from + 4, top + height / 2 + 0.5);
  return from + width;
}
