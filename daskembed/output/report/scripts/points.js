// Stamping points into pixels. A million take a few hundredths of a second, and need no WebGL.

const OPACITY = 0.88;
const FADED = 0.22; // how much of its colour a point keeps beside a selection

const channelsOf = (color) => [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));

// The pixels of a disc with a soft edge, as offsets into the image, and how much each is covered.
function disc(radius, stride) {
  const [reach, offsets, covers] = [Math.ceil(radius - 0.5), [], []];
  for (let y = -reach; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) {
      const cover = Math.min(radius + 0.5 - Math.hypot(x, y), 1);
      if (cover <= 0.1) continue;
      offsets.push(4 * (y * stride + x));
      covers.push(cover * OPACITY);
    }
  }
  return { reach, offsets: Int32Array.from(offsets), covers: Float32Array.from(covers) };
}

// Grey goes below; small classes and high values go on top.
export function stacked(records, { shades, palette }) {
  const height = (record) => (shades[record] + 1) % palette.length;
  const starts = new Uint32Array(palette.length + 1);
  for (const record of records) starts[height(record) + 1]++;
  for (let level = 1; level < starts.length; level++) starts[level] += starts[level - 1];
  const order = new Uint32Array(records.length);
  for (const record of records) order[starts[height(record)]++] = record;
  return order;
}

export function stamp(image, frame, records, { shades, palette }, radius, faded) {
  const { data: pixels, width, height } = image;
  const ratio = width / frame.width;
  const { reach, offsets, covers } = disc(radius * ratio, width);
  const colors = Float32Array.from(palette.flatMap(channelsOf), (channel) =>
    faded ? 255 - FADED * (255 - channel) : channel,
  );
  for (let place = 0; place < records.length; place++) {
    const record = records[place];
    const x = Math.floor(frame.left(record) * ratio);
    const y = Math.floor(frame.top(record) * ratio);
    if (!(x >= reach && y >= reach && x < width - reach && y < height - reach)) continue;
    const centre = 4 * (y * width + x);
    const color = 3 * shades[record];
    for (let part = 0; part < offsets.length; part++) {
      const at = centre + offsets[part];
      pixels[at] += (colors[color] - pixels[at]) * covers[part];
      pixels[at + 1] += (colors[color + 1] - pixels[at + 1]) * covers[part];
      pixels[at + 2] += (colors[color + 2] - pixels[at + 2]) * covers[part];
    }
  }
}
