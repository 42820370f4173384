import { HUES } from "../hues.js";

const NAMES = [
  ...HUES,
  ...["user-1", "user-2", "user-3", "user-4", "user-rest"],
  ...["lifecycle", "lifecycle-soft", "text", "quiet", "line", "card", "tint", "failed"],
];

/** The theme's colours, each as #rrggbb or #rgb. @typedef {Record<string, string>} Palette */

/** Reads the colours and the font of the theme in force from the style sheet. */
export function readLook() {
  const style = getComputedStyle(document.body);
  /** @type {Palette} */
  const palette = Object.fromEntries(NAMES.map((name) => [name, style.getPropertyValue(`--${name}`)]));
  return { palette, font: `500 11px ${style.fontFamily}` };
}

/** @typedef {ReturnType<typeof readLook>} Look */

/** Returns red, green and blue, from 0 to 255. The bundler shortens colours where it can. @param {string} colour */
export function channels(colour) {
  const digits = colour.length === 4 ? colour.replace(/\w/g, "$&$&") : colour;
  return [1, 3, 5].map((at) => Number.parseInt(digits.slice(at, at + 2), 16));
}

/** Black or white, whichever can be read on a colour. @param {string} colour */
export function inkOn(colour) {
  const [red, green, blue] = channels(colour);
  return 0.3 * red + 0.59 * green + 0.11 * blue > 118 ? "#000" : "#fff";
}
