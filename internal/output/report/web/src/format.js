/** @typedef {"utc" | "local"} Zone */

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** @param {number} ms */
export function duration(ms) {
  if (ms < 0.05) return "0ms";
  if (ms < 0.95) return `${ms.toFixed(1)}ms`;
  if (ms < 999.5) return `${ms.toFixed(0)}ms`;
  if (ms < 9995) return `${(ms / SECOND).toFixed(2)}s`;
  if (ms < 99950) return `${(ms / SECOND).toFixed(1)}s`;
  if (ms < 100 * MINUTE) return `${(ms / MINUTE).toFixed(1)} min`;
  return ms < 2 * DAY ? `${(ms / HOUR).toFixed(1)}h` : `${(ms / DAY).toFixed(0)} days`;
}

/** Groups digits. toLocaleString would add a tenth of a second to opening the page. @param {number} n */
export const number = (n) => String(n).replace(/\B(?=(\d{3})+$)/g, ",");

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** How far the zone's clocks are ahead of UTC. @param {number} time @param {Zone} zone */
export const zoneOffset = (time, zone) => (zone === "utc" ? 0 : -new Date(time).getTimezoneOffset() * MINUTE);

/** A date whose UTC fields show the zone's clock. @param {number} time @param {Zone} zone */
const wall = (time, zone) => new Date(Math.floor(time) + zoneOffset(time, zone));

/** Returns 16:44:40.923, cut to a length. @param {number} time @param {Zone} zone */
export const clock = (time, zone, length = 12) => wall(time, zone).toISOString().slice(-13, -1).slice(0, length);

/** Returns 2 Apr. @param {number} time @param {Zone} zone */
export function day(time, zone) {
  const d = wall(time, zone);
  return `${d.getUTCDate()} ${MONTHS[d.getUTCMonth()]}`;
}

/** Returns 2 Apr 2025. @param {number} time @param {Zone} zone */
export const date = (time, zone) => `${day(time, zone)} ${wall(time, zone).getUTCFullYear()}`;

/** @param {Period} period @param {Zone} zone */
export function between({ start, end }, zone) {
  const length = end - start < 10 * SECOND ? 12 : 8;
  const [from, to] = [date(start, zone), date(end, zone)];
  if (end - start > 3 * DAY) return `${from} – ${to}`;
  return `${from}, ${clock(start, zone, length)} – ${from === to ? "" : `${to}, `}${clock(end, zone, length)}`;
}

/** Returns the program in a user agent, or else the client's address. @param {Row} row */
export const clientName = (row) => row.client?.replace(/\/v?\d.*/s, "") || row.client || row.address || "";

/** Drops the prefix that all service accounts share. @param {Row} row */
export const userName = (row) => row.user?.replace(/^system:serviceaccount/, "…");

/** @param {Row} row */
export const status = (row) => (row.status ? String(row.status) : row.error ? "failed" : "");

/** @param {Server} server */
export const serverName = (server) => (server.cluster ? `${server.cluster}/${server.name}` : server.name);
