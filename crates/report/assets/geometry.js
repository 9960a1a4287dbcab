// Vectors, poses and convex hulls. A pose is [x, y, z, qw, qx, qy, qz].

const add = (a, b) => a.map((value, k) => value + b[k]);
const scaled = (a, factor) => a.map((value) => value * factor);
const minus = (a, b) => a.map((value, k) => value - b[k]);
const dot = (a, b) => a.reduce((sum, value, k) => sum + value * b[k], 0);
const unit = (a) => scaled(a, 1 / Math.hypot(...a));
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
const origin = (pose) => pose.slice(0, 3);
const middle = (points) => scaled(points.reduce(add), 1 / points.length);

function turned(pose, vector) {
  const axis = pose.slice(4);
  const twice = scaled(cross(axis, vector), 2);
  return add(add(vector, scaled(twice, pose[3])), cross(axis, twice));
}

const moved = (pose, point) => add(turned(pose, point), origin(pose));

function composed(a, b) {
  const [u, v] = [a.slice(4), b.slice(4)];
  const axis = add(add(scaled(v, a[3]), scaled(u, b[3])), cross(u, v));
  return [...moved(a, origin(b)), a[3] * b[3] - dot(u, v), ...axis];
}

function inverted(pose) {
  const turn = [0, 0, 0, pose[3], ...scaled(pose.slice(4), -1)];
  return [...turned(turn, scaled(origin(pose), -1)), ...turn.slice(3)];
}

// The index of the last of `times` that is not after `time`.
const indexAt = (times, time) => Math.max(0, times.findLastIndex((known) => known <= time));

// The pose between two samples; null in a dropout. A single pose holds at all times.
function poseAt(times, poses, time) {
  const k = Math.min(indexAt(times, time), poses.length - 1);
  const [a, b] = [poses[k], poses[k + 1]];
  if (!a || !b) return a ?? null;
  const share = Math.max(0, (time - times[k]) / (times[k + 1] - times[k]) || 0);
  const sign = dot(a.slice(3), b.slice(3)) < 0 ? -1 : 1;
  const mixed = a.map((value, i) => value + share * ((i < 3 ? b[i] : sign * b[i]) - value));
  return [...origin(mixed), ...unit(mixed.slice(3))];
}

// The corners of the convex hull of points in a plane, in order (Andrew's monotone chain).
function outline(points) {
  const sorted = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  const bends = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]);
  const chain = (ordered) => {
    const kept = [];
    for (const point of ordered) {
      while (kept.length > 1 && !bends(kept.at(-2), kept.at(-1), point)) kept.pop();
      kept.push(point);
    }
    return kept;
  };
  return [...chain(sorted), ...chain(sorted.toReversed())];
}

// The faces of the hull of a few points: each plane through three that has the rest behind it.
function facesOf(points) {
  const faces = new Map();
  const centre = middle(points);
  points.forEach((a, i) => points.slice(0, i).forEach((b, j) => points.slice(0, j).forEach((c) => {
    const across = cross(minus(b, a), minus(c, a));
    if (Math.hypot(...across) < 1e-12) return;
    const normal = scaled(unit(across), dot(across, minus(a, centre)) < 0 ? -1 : 1);
    const heights = points.map((point) => dot(normal, minus(point, a)));
    if (heights.some((height) => height > 1e-7)) return;
    const corners = heights.flatMap((height, k) => (height > -1e-7 ? [k] : []));
    faces.set(corners.join(), { normal, corners });
  })));
  return [...faces.values()];
}
