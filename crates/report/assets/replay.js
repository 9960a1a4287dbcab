// Keeps each replay's scene, error plot and controls at one time.

const BODY_DASHES = [[], [6, 5], [1, 4]];
// A motion shorter than this many seconds plays in slow motion.
const SHORTEST_PLAY = 3;

// Poses come as whole-number differences from the one before.
function unpacked(differences, steps) {
  let last = Array(7).fill(0);
  return differences.map((difference) => {
    if (!difference) return null;
    last = add(last, difference);
    return [...scaled(origin(last), 1 / steps), ...unit(last.slice(3))];
  });
}

function load(text) {
  const data = JSON.parse(text);
  const unpack = (poses) => unpacked(poses, data.steps);
  for (const body of data.bodies) body.poses = unpack(body.poses);
  for (const row of data.rows) [row.tracks, row.frames] = [row.tracks.map(unpack), row.frames.map(unpack)];
  return data;
}

const PLOT_MARGINS = { left: 52, right: 10, top: 24, bottom: 20 };

function drawErrors(canvas, { times, bodies }, row, share) {
  const { pen, width, height } = surface(canvas);
  const { left, right, top, bottom } = PLOT_MARGINS;
  const most = Math.max(...row.errors.flat(), 0) || 1;
  const x = (along) => left + along * (width - left - right);
  const y = (error) => height - bottom - (error / most) * (height - top - bottom);
  const write = (text, at, textAlign) => Object.assign(pen, { fillStyle: INK, textAlign }).fillText(text, ...at);
  const [start, span] = [times[0], times.at(-1) - times[0]];
  for (const [along, side] of [[0, "left"], [0.5, "center"], [1, "right"]]) {
    const error = along * most;
    trace(pen, [[x(0), y(error)], [x(1), y(error)]], "#d9dde2", 1);
    write(error && error < 0.01 ? error.toExponential(1) : +error.toPrecision(3), [left - 6, y(error) + 4], "right");
    write(`${+(start + along * span).toFixed(2)} s`, [x(along), height - 4], side);
  }
  write("error (mm)", [0, 12], "left");
  let key = 80;
  row.errors.forEach((errors, body) => {
    const points = errors.map((error, k) => (error === null ? null : [x((times[k] - start) / span), y(error)]));
    pen.setLineDash(BODY_DASHES[body % BODY_DASHES.length]);
    trace(pen, [...points, null, [key, 8], [key + 22, 8]], tinted(row.colour, 0), 1.8);
    write(bodies[body].name, [key + 28, 12], "left");
    key += 44 + pen.measureText(bodies[body].name).width;
  });
  pen.setLineDash([]);
  trace(pen, [[x(share), top], [x(share), y(0)]], INK, 1.5);
}

// Calls `move` when a mouse, finger or pen presses on an element and while it drags, with the
// event and how far it has moved since the last call.
function onDrag(element, move) {
  let last = null;
  const follow = (event) => {
    move(event, event.clientX - last.clientX, event.clientY - last.clientY);
    last = event;
  };
  element.addEventListener("pointerdown", (event) => {
    last = event;
    follow(event);
  });
  addEventListener("pointermove", (event) => event.pointerId === last?.pointerId && follow(event));
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (last = null));
}

function startReplay(root) {
  const data = load(root.dataset.replay);
  const parts = [".scene", ".errors", ".play", ".engine", ".focus", "input", "output"];
  const [view, plot, button, choice, focus, slider, readout] = parts.map((part) => root.querySelector(part));
  const scene = new Scene(view, data);
  const span = data.times.at(-1) - data.times[0];
  let [share, timer] = [0, null];

  function show(next = share) {
    slider.value = share = Math.max(0, Math.min(1, next));
    const [row, time] = [data.rows[choice.selectedIndex], data.times[0] + share * span];
    scene.draw(row, time, focus.selectedIndex - 1);
    drawErrors(plot, data, row, share);
    const errors = data.bodies.flatMap(({ name }, body) => {
      if (row.errors[body].every((error) => error === null)) return [];
      const error = row.errors[body][indexAt(data.times, time)];
      return `${name} ${error == null ? "not compared" : `${+error.toPrecision(3)} mm`}`;
    });
    readout.textContent = `At ${time.toFixed(2)} s${errors.length ? ": " : ""}${errors.join(", ")}`;
  }

  function pause() {
    clearInterval(timer);
    [timer, button.textContent] = [null, "Play"];
  }

  function play() {
    const [from, began] = [share < 1 ? share : 0, performance.now()];
    button.textContent = "Pause";
    timer = setInterval(() => {
      show(from + (performance.now() - began) / 1e3 / Math.max(span, SHORTEST_PLAY));
      if (share === 1) pause();
    }, 1e3 / 60);
  }

  function seek(next) {
    pause();
    show(next);
  }

  button.addEventListener("click", () => (timer === null ? play() : pause()));
  slider.addEventListener("input", () => seek(slider.valueAsNumber));
  for (const list of [choice, focus]) list.addEventListener("change", () => show());
  onDrag(view, (_, across, down) => {
    scene.orbit(across, down);
    show();
  });
  onDrag(plot, ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    seek((clientX - left - PLOT_MARGINS.left) / (width - PLOT_MARGINS.left - PLOT_MARGINS.right));
  });
  addEventListener("resize", () => show());
  show();
}

document.querySelectorAll(".replay").forEach(startReplay);
