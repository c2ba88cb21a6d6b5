// Where records fall on the canvas. Places run from 0 to 1 across the whole map, y downwards.

import { derived, get } from "report/state";
import { MAP_KEYS, currentAxes, currentMap } from "report/view";

const MARGIN = 0.04;
const MAX_ZOOM = 5000;

function numbersOf(key, defaults) {
  const given = get(key).split(",").map(Number);
  return given.length === defaults.length && given.every(Number.isFinite) ? given : defaults;
}

export const isSolid = () => currentAxes().length === 3;
export const turning = () => numbersOf("turn", [0.5, 0.35]);

export function camera() {
  const [x, y, zoom] = numbersOf("zoom", [0.5, 0.5, 1]);
  return { x, y, zoom: Math.min(Math.max(zoom, 1), MAX_ZOOM) };
}

// The value of the state's `zoom`.
export function cameraAt({ x, y, zoom }) {
  if (zoom <= 1) return "";
  const within = (place) => Math.min(Math.max(place, 0), 1).toFixed(6);
  return [within(x), within(y), Math.min(zoom, MAX_ZOOM).toFixed(2)].map(Number).join();
}

// Each drawn axis from -0.5 to 0.5.
const centredAxes = derived(MAP_KEYS, () =>
  [...currentAxes()].map((axis) => {
    const values = currentMap().axes[axis - 1];
    let [low, high] = [Infinity, -Infinity];
    for (let record = 0; record < values.length; record++) {
      if (values[record] < low) low = values[record];
      if (values[record] > high) high = values[record];
    }
    const [middle, scale] = [(low + high) / 2, (1 - 2 * MARGIN) / (high - low || 1)];
    return values.map((value) => (value - middle) * scale);
  }),
);

export function projected([a, b, c]) {
  if (!c) return { xs: a.map((value) => 0.5 + value), ys: b.map((value) => 0.5 - value) };
  const [[cosYaw, sinYaw], [cosPitch, sinPitch]] = turning().map((angle) => [
    Math.cos(angle),
    Math.sin(angle),
  ]);
  const fit = 0.68; // so that the corners stay in sight as the map turns
  const depth = (at) => c[at] * cosYaw - a[at] * sinYaw;
  return {
    xs: a.map((value, at) => 0.5 + fit * (value * cosYaw + c[at] * sinYaw)),
    ys: b.map((value, at) => 0.5 - fit * (value * cosPitch - depth(at) * sinPitch)),
  };
}

export const places = derived([...MAP_KEYS, "turn"], () => projected(centredAxes()));

// From places and records to the pixels of a canvas of this size.
export function frame(width, height) {
  const [{ x, y, zoom }, { xs, ys }] = [camera(), places()];
  const across = (place) => ((place - x) * zoom + 0.5) * width;
  const down = (place) => ((place - y) * zoom + 0.5) * height;
  const [left, top] = [(record) => across(xs[record]), (record) => down(ys[record])];
  const holds = (record) =>
    Math.abs(xs[record] - x) * zoom <= 0.5 && Math.abs(ys[record] - y) * zoom <= 0.5;
  return { width, height, zoom, across, down, left, top, holds };
}

// The `zoom` that has these records in view: the present one, or else one moved or widened.
export function cameraFor(records) {
  const [{ xs, ys }, { holds, zoom }] = [places(), frame(1, 1)];
  const mapped = records.filter((record) => !Number.isNaN(xs[record]));
  if (mapped.every(holds)) return get("zoom");
  const [[x, wide], [y, high]] = [xs, ys].map((axis) => {
    const low = mapped.reduce((least, record) => Math.min(least, axis[record]), Infinity);
    const high = mapped.reduce((most, record) => Math.max(most, axis[record]), -Infinity);
    return [(low + high) / 2, high - low];
  });
  return cameraAt({ x, y, zoom: Math.min(zoom, 0.9 / Math.max(wide, high)) });
}

// Zoom, keeping still what lies at this share of the canvas's width and height.
export function zoomedBy(factor, across = 0.5, down = 0.5) {
  const { x, y, zoom } = camera();
  const next = Math.min(zoom * factor, MAX_ZOOM);
  const shift = 1 / zoom - 1 / next;
  return cameraAt({ x: x + (across - 0.5) * shift, y: y + (down - 0.5) * shift, zoom: next });
}

export function pannedBy(across, down) {
  const { x, y, zoom } = camera();
  return cameraAt({ x: x - across / zoom, y: y - down / zoom, zoom });
}

export function turnedBy(across, down) {
  const [yaw, pitch] = turning();
  return [yaw + 4 * across, Math.min(Math.max(pitch + 4 * down, -1.57), 1.57)]
    .map((angle) => angle.toFixed(3))
    .join();
}
