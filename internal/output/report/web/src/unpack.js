// Reads the data that page.go packs into the page.

/** @param {Element | undefined} element */
async function unpack(element) {
  if (!element) throw new Error("the data is missing");
  const binary = atob(element.textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @returns {Promise<Index>} */
export function loadIndex() {
  return unpack(document.getElementsByClassName("index")[0]);
}

/**
 * @param {Index} index
 * @param {Row} row
 * @returns {Promise<Waterfall>}
 */
export async function loadWaterfall(index, row) {
  const place = index.rows.indexOf(row);
  const chunk = await unpack(document.getElementsByClassName("waterfalls")[Math.floor(place / index.chunkSize)]);
  return chunk[place % index.chunkSize];
}
