// The totals, the queue and the axes.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const axes = new Map(report.axes.map((axis) => [axis.name, axis]));

const ROWS = 100; // drawn at a time
const moment = (alert) => Date.parse(alert.time) || 0;
const precedence = (alert) => (alert.kind === "urgent" ? -1 : (alert.p ?? 0));
const ORDERS = {
  p: (a, b) => (b.status === "firing") - (a.status === "firing") || precedence(a) - precedence(b),
  newest: (a, b) => moment(b) - moment(a),
  oldest: (a, b) => moment(a) - moment(b),
  share: (a, b) => b.share_after - a.share_after,
  author: (a, b) => a.author.localeCompare(b.author, "en", { numeric: true }),
};
const searchable = new Map(
  report.alerts.map((alert) => {
    const posts = (alert.shared ?? alert.evidence ?? []).map((hit) => hit.text);
    return [alert, [alert.id, alert.author, alert.token, alert.axis, ...(alert.members ?? []), ...posts].join("\n").toLowerCase()];
  }),
);
let chosen;
let shown = ROWS;

function matching() {
  const [search, axis, kind, status, sort] = ["search", "axis", "kind", "status", "sort"].map((id) => byId(id).value);
  const words = search.toLowerCase().split(/\s+/);
  const fits = (alert) =>
    ["", alert.axis].includes(axis) &&
    ["", alert.kind].includes(kind) &&
    ["", alert.status, alert.verdict].includes(status) &&
    words.every((word) => searchable.get(alert).includes(word));
  return report.alerts.filter(fits).sort(ORDERS[sort]);
}

function opener(token) {
  const alert = report.alerts.find((other) => other.token === token);
  return alert && (() => openAlert(alert));
}

function choose(alert) {
  chosen = alert;
  for (const button of byId("rows").querySelectorAll("button")) button.ariaCurrent = button.value === alert?.id;
  showDetail(byId("detail"), alert, axes.get(alert?.axis), opener);
}

function openAlert(alert) {
  choose(alert);
  const { top } = byId("detail").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("detail").scrollIntoView();
}

function queueRow(alert) {
  const line = (className, ...children) => make("span", { className }, ...children);
  const backing = alert.p === null ? "outside the guarantee" : `${percent(alert.share_after)} hit · p ${pValue(alert.p)}`;
  const summary = `${alert.kind} on ${alert.axis} · ${backing}`;
  const button = make(
    "button",
    { value: alert.id, ariaCurrent: alert === chosen, onclick: () => openAlert(alert) },
    line("spread", make("strong", {}, named(alert.author), alert.members && ` and ${whole(alert.members.length - 1)} more`), statusTag(alert)),
    line("spread quiet", summary),
    alert.time && line("spread quiet", day(alert.time)),
  );
  return make("li", {}, button);
}

function showQueue() {
  const [alerts, all] = [matching(), report.alerts.length];
  byId("count").textContent = whole(alerts.length) + (alerts.length < all ? ` of ${whole(all)}` : "");
  byId("rows").replaceChildren(...alerts.slice(0, shown).map(queueRow));
  byId("more").hidden = alerts.length <= shown;
  if (!alerts.includes(chosen)) choose(alerts[0]);
}

function showAxes() {
  for (const axis of axes.values()) {
    const { name, description, histogram } = axis;
    const tag = axis.alerts ? counted(axis.open, "open alert") : "does not alert";
    const heading = [make("h3", {}, name), make("span", { className: axis.open ? "tag firing" : "tag" }, tag)];
    const summary = histogram
      ? `${counted(histogram.authors.reduce((a, b) => a + b), "author")}, median ${histogram.median.toFixed(2)}`
      : axis.groups ? "Its alerts are about groups, so no author has a score." : "No author has a score yet.";
    const caption = make("figcaption", {}, make("div", { className: "spread" }, ...heading), quiet(description));
    const box = histogram && chartBox(`Scores on ${name}: ${summary}`);
    byId("axes").append(make("figure", { className: "card" }, caption, box, quiet(summary)));
    if (box) drawHistogram(box.firstChild, histogram);
  }
}

function showHeader() {
  const { revealed, selection } = report;
  byId("privacy").classList.toggle("revealed", revealed);
  byId("privacy").textContent = revealed
    ? "This file names accounts and quotes posts, which may be abusive. Share it with care."
    : "Authors appear as tokens. This file holds no account id and no post.";
  const totals = [["Open alerts", report.open], ["Authors", report.authors], ["Posts", report.posts]];
  byId("totals").append(...facts(totals.map(([name, number]) => [name, whole(number)])));
  byId("alpha").textContent = `${+(100 * report.alpha).toPrecision(3)}%`;
  byId("search").placeholder = revealed ? "Search authors, alerts and posts" : "Search tokens and alerts";
  const notes = [
    selection.axis && `Only alerts on ${selection.axis}.`,
    selection.status && `Only ${selection.status} alerts.`,
    report.alerts.length < report.matching &&
      `This page has ${whole(report.alerts.length)} of ${whole(report.matching)} alerts: open ones first, the lowest p of each axis. ` +
        "Write it with --most for more.",
  ].filter(Boolean);
  Object.assign(byId("left-out"), { hidden: !notes.length, textContent: notes.join(" ") });
  byId("about").textContent =
    `Written at ${report.written} by polar-stream ${report.release}, profile ${report.profile}. Dates are in UTC.`;
}

showHeader();
byId("axis").append(...[...new Set(report.alerts.map((alert) => alert.axis))].sort().map((name) => new Option(name)));
byId("controls").oninput = () => {
  shown = ROWS;
  showQueue();
};
byId("more").onclick = () => {
  shown += ROWS;
  showQueue();
};
showQueue();
showAxes();
