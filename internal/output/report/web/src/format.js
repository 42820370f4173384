/** @typedef {"utc" | "local"} Zone */

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

// These four spell figures as package term does, and are tested against its table.

/** @param {number} ms @returns {string} */
export function duration(ms) {
  if (ms < 0) return `-${duration(-ms)}`;
  if (ms < 0.05) return "0ms";
  if (ms < 0.95) return `${ms.toFixed(1)}ms`;
  if (ms < 999.5) return `${ms.toFixed(0)}ms`;
  if (ms < 9995) return `${(ms / SECOND).toFixed(2)}s`;
  if (ms < 99950) return `${(ms / SECOND).toFixed(1)}s`;
  /** @param {number} n @param {string} sixties @param {string} ones */
  const inSixties = (n, sixties, ones) => `${Math.floor(n / 60)}${sixties}${String(n % 60).padStart(2, "0")}${ones}`;
  const [seconds, minutes] = [Math.round(ms / SECOND), Math.round(ms / MINUTE)];
  if (seconds < 3600) return inSixties(seconds, "m", "s");
  return minutes < 100 * 60 ? inSixties(minutes, "h", "m") : `${(ms / DAY).toFixed(0)} days`;
}

/** @param {number} ms */
export const latency = (ms) => (ms < 9.95 ? `${ms.toFixed(1)}ms` : duration(ms));

/** @param {number} perSecond */
export function rate(perSecond) {
  if (perSecond >= 9.95 || Number.isInteger(perSecond)) return number(Math.round(perSecond));
  if (perSecond >= 0.095) return perSecond.toFixed(1);
  return perSecond >= 0.005 ? perSecond.toFixed(2) : "<0.01";
}

/** @param {number} share from 0 to 1 */
export function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0 && share < 0.0995) return `${(100 * share).toFixed(1)}%`;
  return share >= 0.995 && share < 1 ? ">99%" : `${(100 * share).toFixed(0)}%`;
}

/** An incident that is one line in the log has no length. @param {Row} row */
export function lengthOf(row) {
  if (row.kind === "incident" && row.length < 1) return "";
  return row.untimed ? "untimed" : duration(row.length);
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

/** Names the zone, as "UTC" or "UTC+05:30", at a time. @param {number} time @param {Zone} zone */
export function zoneName(time, zone) {
  const offset = zoneOffset(time, zone);
  if (offset === 0) return "UTC";
  return `UTC${offset < 0 ? "−" : "+"}${clock(Math.abs(offset), "utc", 5)}`;
}

/** Drops the prefix that all service accounts share, for where room is short. @param {string} name */
export const shortClient = (name) => name.replace(/^system:serviceaccount/, "…");

/** @param {Row} row */
export const clientName = (row) => shortClient(row.client ?? "");

/** @param {Row} row */
export const status = (row) => String(row.status ?? (row.error ? "failed" : ""));

/** The status and the error, which often repeats it. @param {Row} row */
export function statusInFull({ status, error }) {
  if (!status || error?.startsWith(String(status))) return error ?? "";
  return error ? `${status} ${error}` : String(status);
}

/** Drops the prefix that the control plane's programs share. @param {Server} server */
export const programName = (server) => server.service.replace(/^kube-/, "");

/** Names the machine, or else the process. @param {Server} server */
export const placeName = ({ cluster, place }) => (cluster ? `${cluster}/${place}` : place);

/** @param {Server} server */
export const serverName = (server) =>
  placeName(server) === server.service ? server.service : `${server.service} on ${placeName(server)}`;

/** A name this long is whole in a column of the table. */
const FITS = 15;

/**
 * Shortens long names to the words in which they differ: "…7f9c…" of "kube-apiserver-7f9c.example.com".
 * @param {string[]} names @returns {Map<string, string>}
 */
export function distinctParts(names) {
  const unique = [...new Set(names)];
  const long = unique.filter((name) => name.length > FITS).map((name) => name.split(/(?<=[-./_:])/));
  /** How many words from one end all of the names share. @param {(n: number) => number} place */
  const shared = (place) => {
    let n = 0;
    const sameAt = () => long.every((words) => words.at(place(n)) === long[0].at(place(n)));
    while (long.length > 1 && sameAt()) n++;
    return n;
  };
  const [first, last] = [shared((n) => n), shared((n) => -1 - n)];

  const short = new Map(unique.map((name) => [name, name]));
  for (const words of long) {
    const middle = words.slice(first, words.length - last).join("");
    if (middle) short.set(words.join(""), `${first > 0 ? "…" : ""}${middle}${last > 0 ? "…" : ""}`);
  }
  return short;
}
