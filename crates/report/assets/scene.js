// Draws the simulated figures and the real poses, from far to near, with an orthographic camera.

const INK = "#1b1f24";
const LIGHT = unit([0.3, -0.5, 1]);
const CLOSE_UP = 4;
const FIXED = [150, 156, 164];
const tinted = (colour, white) => `rgb(${colour.map((value) => value + (255 - value) * white)})`;

// A cleared 2D context that measures in CSS pixels, with the canvas's width and height.
function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { lineJoin: "round", lineCap: "round", font: "12px system-ui, sans-serif" });
  return { pen, width, height };
}

// Strokes a line through points, broken at each null, and fills it if asked.
function trace(pen, points, colour, lineWidth, fill) {
  pen.beginPath();
  points.forEach((point, k) => point && pen[points[k - 1] ? "lineTo" : "moveTo"](point[0], point[1]));
  Object.assign(pen, { strokeStyle: colour, fillStyle: fill ?? colour, lineWidth });
  if (fill) pen.fill();
  pen.stroke();
}

function disc(pen, [x, y], radius, colour, lineWidth, fill) {
  const corner = (_, k) => [x + radius * Math.cos(k * Math.PI / 16), y + radius * Math.sin(k * Math.PI / 16)];
  trace(pen, Array.from({ length: 33 }, corner), colour, lineWidth, fill);
}

class Scene {
  yaw = -1.1;
  pitch = 0.4;

  constructor(canvas, data) {
    Object.assign(this, { canvas, data });
    const props = data.figures.flatMap((figure, index) =>
      figure.props.map(([prop, pose]) => ({ figure: index, tracked: figure.tracked, prop, pose })));
    this.planes = props.filter(({ prop }) => prop === "plane");
    this.hulls = props.filter(({ prop }) => prop.hull).map(({ prop, pose, ...rest }) => {
      const points = prop.hull[0].map((point) => moved(pose, point));
      return { ...rest, points, radius: prop.hull[1], faces: facesOf(points) };
    });
    this.frame(data.rows[0]);
  }

  // Aims at all that moves in the closest row, so that a wild one cannot shrink the scene.
  frame({ tracks, frames }) {
    const paths = [...this.data.bodies.map((body) => body.poses), ...tracks];
    const spots = paths.flat().filter(Boolean).map((pose) => [origin(pose), 0]);
    for (const { figure, points, radius } of this.hulls.filter((hull) => hull.figure > 0)) {
      for (const pose of (frames[figure] ?? []).filter((_, k) => k % 8 === 0)) {
        spots.push(...points.map((point) => [moved(pose, point), radius]));
      }
    }
    const end = (pick) => spots.reduce((so, [at]) => so.map((v, k) => pick(v, at[k])), spots[0]?.[0] ?? [0, 0, 0]);
    this.centre = middle([end(Math.min), end(Math.max)]);
    const reach = ([at, radius]) => Math.hypot(...minus(at, this.centre)) + radius;
    this.radius = spots.reduce((most, spot) => Math.max(most, reach(spot)), 0.01);
  }

  orbit(across, down) {
    this.yaw -= across / 120;
    this.pitch = Math.max(-0.2, Math.min(Math.PI / 2, this.pitch + down / 120));
  }

  // The camera follows the real pose of body number `focus`, if there is one.
  draw(row, time, focus) {
    const { times, frameTimes, bodies } = this.data;
    const followed = bodies[focus] && (poseAt(times, bodies[focus].poses, time) ?? poseAt(times, row.tracks[focus], time));
    const [centre, radius] = followed ? [origin(followed), this.radius / CLOSE_UP] : [this.centre, this.radius];
    const { pen, width, height } = surface(this.canvas);
    const right = [-Math.sin(this.yaw), Math.cos(this.yaw), 0];
    const level = Math.cos(this.pitch);
    const eye = [level * Math.cos(this.yaw), level * Math.sin(this.yaw), Math.sin(this.pitch)];
    const [up, zoom] = [cross(eye, right), (0.48 * Math.min(width, height)) / radius];
    const project = (point) => {
      const from = minus(point, centre);
      return [width / 2 + zoom * dot(from, right), height / 2 - zoom * dot(from, up), dot(from, eye)];
    };
    Object.assign(this, { pen, eye, zoom, project });
    const poses = row.frames.map((frames) => poseAt(frameTimes, frames, time));
    const spacing = 10 ** Math.floor(Math.log10(this.radius * 0.6));
    for (const plane of this.planes.filter(({ figure }) => poses[figure])) {
      this.drawGrid(composed(poses[plane.figure], plane.pose), spacing);
    }
    const hulls = this.hulls.filter(({ figure }) => poses[figure]);
    // What never moves is mostly underfoot, so it goes first.
    const depth = ({ figure, points }) => (figure ? project(moved(poses[figure], middle(points)))[2] : -1e9);
    for (const hull of hulls.toSorted((a, b) => depth(a) - depth(b))) {
      this.drawSolid(hull, poses[hull.figure], hull.figure ? row.colour : FIXED);
    }
    for (const hull of hulls.filter(({ tracked }) => tracked !== null)) {
      // A tracked pose and its figure differ by a fixed offset, which the simulation shows.
      const real = poseAt(times, bodies[hull.tracked].poses, time);
      const simulated = poseAt(times, row.tracks[hull.tracked], times[0]);
      if (!real || !simulated) continue;
      const offset = composed(inverted(simulated), poseAt(frameTimes, row.frames[hull.figure], times[0]));
      this.drawGhost(hull, composed(real, offset));
    }
    bodies.forEach((body, k) => {
      this.drawTrack(row.tracks[k], time, tinted(row.colour, 0), 3, true);
      this.drawTrack(body.poses, time, INK, 6.5, false);
    });
    trace(pen, [[10, height - 10], [10 + spacing * zoom, height - 10]], INK, 1.5);
    pen.fillText(`${+(spacing * 1e3).toPrecision(1)} mm`, 10, height - 16);
  }

  drawGrid(pose, spacing) {
    const lines = Math.ceil((1.1 * this.radius) / spacing);
    const [x, y] = moved(inverted(pose), this.centre).map((value) => Math.round(value / spacing));
    const at = (i, j) => this.project(moved(pose, [(x + i) * spacing, (y + j) * spacing, 0]));
    for (let k = -lines; k <= lines; k++) {
      trace(this.pen, [at(k, -lines), at(k, lines), null, at(-lines, k), at(lines, k)], "#d9dde2", 1);
    }
  }

  // The projected corners of a hull, and its faces that look at the camera.
  seen({ points, faces }, pose) {
    const corners = points.map((point) => this.project(moved(pose, point)));
    const placed = faces.map((face) => ({ ...face, normal: turned(pose, face.normal) }));
    const front = placed.filter(({ normal }) => dot(normal, this.eye) > 0);
    const edge = (face) => outline(face.corners.map((k) => corners[k]));
    return { corners, faces: front.map((face) => ({ ...face, edge: edge(face) })) };
  }

  drawSolid(hull, pose, colour) {
    const { corners, faces } = this.seen(hull, pose);
    const [rim, fill, girth] = [tinted(colour, 0), tinted(colour, 0.55), 2 * hull.radius * this.zoom];
    if (corners.length === 1) return disc(this.pen, corners[0], girth / 2, rim, 1, fill);
    trace(this.pen, outline(corners), rim, girth + 2);
    trace(this.pen, outline(corners), fill, girth + 0.01, fill);
    for (const { edge, normal } of faces) {
      const shade = tinted(colour, 0.5 + 0.25 * dot(normal, LIGHT));
      trace(this.pen, edge, shade, 0.5, shade);
    }
  }

  drawGhost(hull, pose) {
    const centre = middle(hull.points);
    const grown = (point) => add(point, minus(point, centre).map((v) => Math.sign(v) * hull.radius));
    const { faces } = this.seen({ ...hull, points: hull.points.map(grown) }, pose);
    for (const { edge } of faces) trace(this.pen, edge, INK, 1.2);
    for (const point of faces.length ? [] : hull.points) {
      disc(this.pen, this.project(moved(pose, point)), hull.radius * this.zoom, INK, 1.2);
    }
  }

  drawTrack(poses, time, colour, radius, filled) {
    const { times } = this.data;
    const now = poseAt(times, poses, time);
    const past = [...poses.slice(0, indexAt(times, time) + 1), now];
    const points = past.map((pose) => pose && this.project(origin(pose)));
    trace(this.pen, points, colour, filled ? 1.5 : 0.8);
    if (now) disc(this.pen, points.at(-1), radius, colour, 1.8, filled ? colour : undefined);
  }
}
