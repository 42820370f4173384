// Adds up the counts of all requests, as package traffic does for `klogspan top`.

/** The places in a Counts. Pairs of a bin and its number of requests follow, from FIRST_BIN on. */
const [BUCKET, REQUESTS, FAILED, THROTTLED, DENIED, MAX, TIME, FIRST_BIN] = [0, 1, 2, 3, 4, 5, 6, 7];

/** The figures of some requests. */
export class Figures {
  requests = 0;
  /** Answered 5xx. */
  failed = 0;
  /** Answered 429. */
  throttled = 0;
  /** Answered 401 or 403. */
  denied = 0;
  /** Those that have a latency, which watches do not. */
  timed = 0;
  max = 0;
  /** The sum of the latencies. */
  time = 0;

  /** @param {number[]} latencies the latency that each bin stands for; none if no percentile will be asked for */
  constructor(latencies = []) {
    this.latencies = latencies;
    this.bins = new Uint32Array(latencies.length);
  }

  /** @param {Counts} counts */
  add(counts) {
    this.requests += counts[REQUESTS];
    this.failed += counts[FAILED];
    this.throttled += counts[THROTTLED];
    this.denied += counts[DENIED];
    this.max = Math.max(this.max, counts[MAX]);
    this.time += counts[TIME];
    if (this.bins.length === 0) return;
    for (let i = FIRST_BIN; i < counts.length; i += 2) {
      this.bins[counts[i]] += counts[i + 1];
      this.timed += counts[i + 1];
    }
  }

  get errors() {
    return this.failed + this.throttled + this.denied;
  }

  /** The least latency that a share of the timed requests did not exceed, within 1%. @param {number} share */
  quantile(share) {
    const rank = Math.ceil(share * this.timed);
    if (rank >= this.timed) return this.max;
    let [bin, passed] = [0, this.bins[0]];
    while (passed < rank) {
      bin++;
      passed += this.bins[bin];
    }
    return Math.min(this.latencies[bin], this.max);
  }
}

/** @param {Counts} counts */
export const bucketOf = (counts) => counts[BUCKET];

/** @param {Period} bucket @param {Period | null} range */
export const touches = (bucket, range) => !range || (bucket.start < range.end && bucket.end > range.start);

/**
 * Adds up each series over the buckets that touch a range. Series with no request there are left out.
 * @param {Tally} tally @param {Period | null} range @param {number[]} [latencies] as for Figures
 */
export function sumSeries({ buckets, series }, range, latencies) {
  const wanted = buckets.map((bucket) => touches(bucket, range));
  const sums = series.map((one) => {
    const figures = new Figures(latencies);
    for (const counts of one.counts) if (wanted[bucketOf(counts)]) figures.add(counts);
    return { series: one, figures };
  });
  return sums.filter(({ figures }) => figures.requests > 0);
}

/** @typedef {ReturnType<typeof sumSeries>[number]} Sum */

/** The heaviest first, and the row of all the rest last. @param {Sum} a @param {Sum} b */
export const byRequests = (a, b) =>
  Number(a.series.rest ?? false) - Number(b.series.rest ?? false) || b.figures.requests - a.figures.requests;

/** The time that sumSeries covers: the range, within the logs, widened to whole buckets. @param {Tally} tally @param {Period | null} range */
export function covered({ buckets }, range) {
  const [first, last] = [buckets[0], buckets[buckets.length - 1]];
  if (!range) return { start: first.start, end: last.end };
  const touched = buckets.filter((bucket) => touches(bucket, range));
  return {
    start: Math.max(first.start, Math.min(range.start, touched[0]?.start ?? Infinity)),
    end: Math.min(last.end, Math.max(range.end, touched.at(-1)?.end ?? -Infinity)),
  };
}
