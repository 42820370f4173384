// Draws the bars. A canvas takes a tenth of a second to fill 50,000 rectangles,
// so they are written straight into the pixels of an image.

import { clientName, duration } from "../format.js";
import { hueOfClass } from "../hues.js";
import { channels, inkOn } from "./palette.js";

/** @typedef {import("./layout.js").Box} Box */
/** @typedef {import("./palette.js").Palette} Palette */
/** @typedef {import("./draw.js").Scene} Scene */

const FADED = 50; // opacity, out of 255
const LEAST_STRIPED = 6; // the width of a bar that has room for its parts
const LEAST_LABELLED = { width: 90, height: 13 };

/** The hue of a bar's longest part. @param {Row} row */
function mainHue({ bar = [] }) {
  let longest = bar[0];
  for (const part of bar) if (part.length > longest.length) longest = part;
  return hueOfClass(longest?.class);
}

/** Each colour as one pixel of an image. @param {Palette} palette @param {number} opacity */
function pixelsOf(palette, opacity) {
  /** @param {string} colour */
  const pixel = (colour) => new Uint32Array(new Uint8Array([...channels(colour), opacity]).buffer)[0];
  return new Map(Object.entries(palette).map(([name, colour]) => [name, pixel(colour)]));
}

/**
 * Paints the bars that are selected, or those that are not.
 * @param {ImageData} image @param {Palette} palette @param {Scene} scene @param {boolean} selected
 */
function paint(image, palette, { lanes, scale, mask }, selected) {
  const inks = pixelsOf(palette, selected ? 255 : FADED);
  const pixels = new Uint32Array(image.data.buffer);
  const { width } = image;
  /** @param {Box} box @param {number} left @param {number} right @param {string} hue */
  const fill = ({ top, height }, left, right, hue) => {
    const ink = inks.get(hue) ?? 0;
    const from = Math.max(0, left);
    const to = Math.min(width, right);
    for (let y = top; y < top + height; y++) pixels.fill(ink, y * width + from, y * width + Math.max(from, to));
  };

  /** @param {Box} box */
  const paintBar = (box) => {
    const { row, left, right } = box;
    if (right - left < LEAST_STRIPED) {
      fill(box, left, right, row.error ? "failed" : mainHue(row));
      return;
    }
    let time = row.start;
    let x = left;
    for (const part of row.bar ?? []) {
      time += part.length;
      const end = Math.min(right, Math.round(scale.x(time)));
      if (end <= x) continue;
      fill(box, x, end, hueOfClass(part.class));
      x = end;
    }
    if (row.error) fill(box, right, right + 2, "failed");
  };

  // In a crowded lane many bars share a line of pixels. One that would add nothing is skipped.
  const paintedTo = new Int32Array(image.height).fill(-1);
  for (const { bars } of lanes) {
    for (const box of bars) {
      const isCovered = box.right <= paintedTo[box.top];
      if (isCovered && !box.failed) continue;
      if (Boolean(mask[box.place]) !== selected) continue;
      paintBar(box);
      if (!isCovered) paintedTo[box.top] = box.right;
    }
  }
}

/** @type {{image: ImageData, layer: OffscreenCanvas} | undefined} */
let buffers;

/** The last drawing's buffers, wiped, or new ones if the size has changed. @param {number} width @param {number} height */
function blankBuffers(width, height) {
  if (buffers?.image.width !== width || buffers.image.height !== height) {
    buffers = { image: new ImageData(width, height), layer: new OffscreenCanvas(width, height) };
  }
  buffers.image.data.fill(0);
  return buffers;
}

/** @param {CanvasRenderingContext2D} pen @param {Palette} palette @param {Scene} scene */
export function drawBars(pen, palette, scene) {
  const { scale, height, lanes, mask } = scene;
  const { image, layer } = blankBuffers(scale.width, height);
  // Where thin bars share pixels, the selected ones must be on top.
  if (mask.includes(0)) paint(image, palette, scene, false);
  paint(image, palette, scene, true);
  layer.getContext("2d")?.putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(layer, 0, 0);

  for (const { bars } of lanes) {
    if (bars[0]?.height >= LEAST_LABELLED.height) drawLabels(pen, palette, bars, scale.width, mask);
  }
  pen.globalAlpha = 1;
}

/**
 * Names each bar where there is room: on it, or else beside it.
 * @param {CanvasRenderingContext2D} pen @param {Palette} palette @param {Box[]} bars @param {number} width @param {Uint8Array} mask
 */
function drawLabels(pen, palette, bars, width, mask) {
  /** @type {number[]} */
  const nextLeft = [];
  for (const { row, left, right, level, top, height } of bars.toReversed()) {
    const limit = nextLeft[level] ?? width;
    nextLeft[level] = left;
    if (right - left < LEAST_LABELLED.width) continue;
    /** @param {string} text */
    const fitsInside = (text) => pen.measureText(text).width + 16 < right - Math.max(0, left);
    /** @param {string} text */
    const fitsBeside = (text) => right + pen.measureText(text).width + 14 <= limit;
    const whole = [row.name, clientName(row), duration(row.length)].filter(Boolean).join("  ·  ");
    const text = [whole, row.name].find((one) => fitsInside(one) || fitsBeside(one));
    if (!text) continue;
    const inside = fitsInside(text);
    const x = inside ? Math.max(0, left) + 7 : right + 7;
    pen.globalAlpha = mask[row.place] ? 1 : 0.45;
    pen.fillStyle = inside && mask[row.place] ? inkOn(palette[mainHue(row)]) : palette.text;
    pen.fillText(text, x, top + height / 2 + 0.5);
  }
}
