// Reads the data that page.go packs into the page.

/** @param {Element | undefined} element */
async function unpack(element) {
  if (!element) throw new Error("the data is missing");
  const binary = atob(element.textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

export async function loadIndex() {
  /** @type {Index} */
  const index = await unpack(document.getElementsByClassName("index")[0]);
  index.rows = index.rows.map(complete);
  return index;
}

/**
 * Gives every row every field. Loops over rows of one shape run several times as fast.
 * @param {Row} row @param {number} place @returns {Row}
 */
function complete(row, place) {
  return {
    place,
    id: row.id,
    kind: row.kind,
    server: row.server,
    start: row.start,
    length: row.length,
    name: row.name,
    object: row.object,
    client: row.client,
    agent: row.agent,
    address: row.address,
    user: row.user,
    block: row.block,
    webhooks: row.webhooks,
    cause: row.cause,
    status: row.status,
    error: row.error,
    stream: row.stream,
    untimed: row.untimed,
    severity: row.severity,
    mark: row.mark,
    bar: row.bar,
  };
}

/** Whether the file reaches its last element. */
export const isWhole = () => document.getElementById("end") !== null;

/** The waterfalls of the rows from n × Index.chunkSize on. @param {number} n @returns {Promise<Waterfall[]>} */
export const loadChunk = (n) => unpack(document.getElementsByClassName("waterfalls")[n]);

/** @param {Index} index @param {Row} row */
export async function loadWaterfall({ chunkSize }, { place }) {
  const chunk = await loadChunk(Math.floor(place / chunkSize));
  return chunk[place % chunkSize];
}
