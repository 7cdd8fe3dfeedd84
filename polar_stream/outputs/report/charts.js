// The two kinds of chart, drawn with Chart.js.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const whole = (number) => number.toLocaleString("en");
const percent = (share) => `${+(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
const day = (time) => time?.slice(0, 10);

// Labelled upright lines, from the chart's option `marks.at`: a list of {x, label}, from left to right.
const marks = {
  id: "marks",
  afterDatasetsDraw({ ctx, chartArea, scales, width }, _, { at }) {
    ctx.save();
    ctx.fillStyle = ctx.strokeStyle = colour("ink");
    ctx.font = `600 12px ${Chart.defaults.font.family}`;
    ctx.setLineDash([4, 3]);
    let taken = chartArea.left;
    at.forEach(({ x, label }, index) => {
      const pixel = scales.x.getPixelForValue(x);
      const size = ctx.measureText(label).width;
      ctx.beginPath();
      ctx.moveTo(pixel, chartArea.top - 4);
      ctx.lineTo(pixel, chartArea.bottom);
      ctx.stroke();
      const last = index === at.length - 1;
      const wanted = at.length === 1 ? pixel - size / 2 : last ? pixel - 4 : pixel - size + 4;
      const left = Math.min(Math.max(wanted, taken), width - size * (last ? 1 : 2.2));
      ctx.fillText(label, left, chartArea.top - 8);
      taken = left + size + 6;
    });
    ctx.restore();
  },
};

function draw(canvas, type, datasets, scales, tooltip, at) {
  Chart.defaults.color = colour("quiet");
  Chart.defaults.borderColor = colour("line");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const legend = { display: type === "line", position: "bottom", labels: { boxWidth: 12 }, onClick: null };
  return new Chart(canvas, {
    type,
    data: { datasets },
    plugins: [marks],
    options: {
      animation: false,
      maintainAspectRatio: false,
      locale: "en",
      layout: { padding: { top: at.length ? 22 : 4 } },
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales,
      plugins: { legend, tooltip: { displayColors: false, ...tooltip }, marks: { at } },
    },
  });
}

const titled = (text) => ({ display: true, text, padding: 0 });
const across = (title, min, max, ticks) => ({
  type: "linear", min, max, offset: false, title: titled(title),
  grid: { display: false, offset: false }, ticks: { maxRotation: 0, includeBounds: false, ...ticks },
});

// The hit share of each stretch of posts, as steps. Post n spans n - 1 to n.
function drawTrajectory(canvas, alert, floor) {
  const steps = alert.trajectory.flatMap((stretch) =>
    [stretch.first_post - 1, stretch.last_post].map((x) => ({ x, y: stretch.hit_share, stretch })),
  );
  const [min, max] = [steps[0].x, steps.at(-1).x];
  const area = (label, data, name) => ({
    label, data, fill: "origin", pointRadius: 0, borderWidth: 2, clip: false,
    borderColor: colour(name), backgroundColor: colour(`${name}-fill`),
  });
  const datasets = [
    { ...area("This author", steps, "hit"), fill: { target: 1, above: colour("hit-fill"), below: "transparent" } },
    area(`Ordinary range: up to ${percent(floor)} overall`, [min, max].map((x) => ({ x, y: floor })), "ordinary"),
  ];
  const scales = {
    x: across("The author's posts, in order", min, max, { precision: 0, maxTicksLimit: 8 }),
    y: { min: 0, max: 1, ticks: { stepSize: 0.25, callback: percent } },
  };
  const tooltip = {
    filter: (item) => item.raw.stretch,
    callbacks: {
      title: () => "",
      label: ({ raw: { stretch } }) =>
        `Posts ${stretch.first_post} to ${stretch.last_post}: ${percent(stretch.hit_share)} hit` +
        (stretch.time ? ` (${day(stretch.time)})` : ""),
    },
  };
  const at = [{ x: alert.onset.post - 1, label: "Onset" }, { x: alert.posts, label: "Alert" }];
  return draw(canvas, "line", datasets, scales, tooltip, at.filter(({ x }) => min <= x && x <= max));
}

// Authors by score. Among many, the few in the tail show only on a log scale.
function drawHistogram(canvas, { edges, authors, firing }, at = []) {
  const bars = (label, counts, name) => ({
    label, backgroundColor: colour(name), grouped: false, barPercentage: 0.9, categoryPercentage: 1,
    data: counts.map((count, bin) => ({ x: (edges[bin] + edges[bin + 1]) / 2, y: count || null, bin })),
  });
  const log = Math.max(...authors) > 50;
  const title = titled(log ? "Authors (log)" : "Authors");
  const powers = (scale) => (scale.ticks = scale.ticks.filter(({ value }) => Number.isInteger(Math.log10(value))));
  const scales = {
    x: across("Score", edges[0], edges.at(-1), { maxTicksLimit: 6 }),
    y: log
      ? { type: "logarithmic", min: 0.5, title, afterBuildTicks: powers, ticks: { callback: whole } }
      : { beginAtZero: true, title, ticks: { precision: 0, maxTicksLimit: 5 } },
  };
  const tooltip = {
    filter: (item) => item.raw.y,
    callbacks: {
      title: ([item]) => (item ? `${edges[item.raw.bin].toFixed(2)} to ${edges[item.raw.bin + 1].toFixed(2)}` : ""),
      label: (item) => `${item.dataset.label}: ${whole(item.raw.y)}`,
    },
  };
  const datasets = [bars("With an open alert", firing, "hit"), bars("Authors", authors, "crowd")];
  return draw(canvas, "bar", datasets, scales, tooltip, at);
}
