// The other end of packing.py.

const ARRAYS = {
  int8: Int8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  float32: Float32Array,
};

export async function unpack(base64) {
  const { body } = await fetch(`data:application/octet-stream;base64,${base64}`);
  const bytes = await new Response(
    body.pipeThrough(new DecompressionStream("deflate")),
  ).arrayBuffer();
  const length = Number(new DataView(bytes).getBigUint64(0, true));

  function revived(value) {
    if (value === null || typeof value !== "object") return value;
    if (value.dtype) return new ARRAYS[value.dtype](bytes, 8 + length + value.start, value.length);
    if (Array.isArray(value) && typeof value.at(-1) === "string") return value;
    for (const key of Object.keys(value)) value[key] = revived(value[key]);
    return value;
  }

  return revived(JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 8, length))));
}
