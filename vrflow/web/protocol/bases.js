// Bases are cached decoded: reading one is several times quicker than decoding it.
/** @import { Basis } from "../codec/basis.js" */
/** @import { Blobs } from "./blobs.js" */
/** @import { BlobName, Stream } from "./messages.js" */
import { same } from "../changes.js";
import { ProtocolError } from "../codec/integers.js";

const CACHE = "vrflow-bases-1";
const BASES_KEPT = 6;
const HEADER = "vrflow-basis";

/** @param {Stream} stream @param {BlobName} name @param {Blobs} blobs @returns {Promise<Basis>} */
export async function loadBasis({ fields, modes, nx, ny, nz }, name, blobs) {
  const key = `/basis/${name.hash}`;
  // A private window or a full disk may refuse, which costs only time.
  const stored = await globalThis.caches
    ?.match(key, { cacheName: CACHE })
    .then(restore)
    .catch(() => null);
  const basis = stored ?? (await decodeInWorker(blobs.fetch(name)));
  if (!same([basis.modes, basis.fields, ...basis.cells], [modes, fields.length, nx, ny, nz]))
    throw new ProtocolError("it does not have the shape of its stream");
  if (globalThis.caches && !stored) setTimeout(() => store(key, basis).catch(() => {}), 300);
  return basis;
}

/** @param {string} key @param {Basis} basis */
async function store(key, { firstGroups, local, mix, mask, ...shape }) {
  const cache = await caches.open(CACHE);
  const arrays = [firstGroups, local, mix, mask];
  const headers = { [HEADER]: JSON.stringify([shape, arrays.map(({ length }) => length)]) };
  for (const old of (await cache.keys()).slice(0, 1 - BASES_KEPT)) await cache.delete(old);
  await cache.put(key, new Response(new Blob(arrays), { headers }));
}

/**
 * It throws if the entry is cut short.
 * @param {Response | undefined} entry @returns {Promise<Basis | null>}
 */
async function restore(entry) {
  const header = entry?.headers.get(HEADER);
  if (!entry || !header) return null;
  const [shape, lengths] = JSON.parse(header);
  const bytes = await entry.arrayBuffer();
  const firstGroups = new Uint32Array(bytes, 0, lengths[0]);
  const local = new Uint16Array(bytes, firstGroups.byteLength, lengths[1]);
  const mix = new Uint16Array(bytes, local.byteOffset + local.byteLength, lengths[2]);
  const mask = new Uint8Array(bytes, mix.byteOffset + mix.byteLength, lengths[3]);
  return { ...shape, firstGroups, local, mix, mask };
}

/** @param {Promise<Bytes>} download @returns {Promise<Basis>} */
function decodeInWorker(download) {
  const worker = new Worker(new URL("./basis_worker.js", import.meta.url), { type: "module" });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => (data instanceof Error ? reject(data) : resolve(data));
    worker.onerror = () => reject(new Error("its decoder did not load"));
    download.then((bytes) => worker.postMessage(bytes), reject);
  }).finally(() => worker.terminate());
}
