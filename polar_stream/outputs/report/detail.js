// One alert in full. Data enters the page only through `make`, and so only as text.

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

const quiet = (...children) => make("p", { className: "quiet" }, ...children);
const part = (title, ...children) => make("div", {}, make("h3", {}, title), ...children);
const facts = (pairs) => pairs.map(([name, value]) => make("div", {}, make("dt", {}, name), make("dd", {}, value)));
const named = (author) => make("bdi", {}, author);
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const pValue = (p) => p?.toExponential(1) ?? "none: outside the guarantee";
const atPost = (post, time) => `post ${whole(post)}${time ? `, ${day(time)}` : ""}`;
const rank = (share) => `Higher than ${share < 1 ? `${Math.floor(1000 * share) / 10}% of` : "all"} the other authors.`;

function statusTag({ status, verdict }) {
  return make("span", { className: `tag ${status}` }, verdict ?? (status === "firing" ? "open" : status));
}

function chartBox(ariaLabel) {
  return make("div", { className: "chart" }, make("canvas", { role: "img", ariaLabel }));
}

function evidencePart({ evidence }) {
  if (!evidence) return part("Evidence", quiet("Hidden. Write the report with --reveal to see the account and its posts."));
  if (!evidence.length) return part("Evidence", quiet("The posts were deleted, or their time in the store ran out."));
  const quote = ({ post, time, id, url, text }) => {
    const link = /^https?:\/\//i.test(url) ? make("a", { href: url, rel: "noreferrer", target: "_blank" }, url) : url;
    const source = quiet(atPost(post, time), id && " · ", id && named(id), url && " · ", url && named(link));
    return make("li", {}, make("blockquote", {}, make("p", { dir: "auto" }, text), source));
  };
  const note = quiet("The last hits before the alert, not a fair sample of what the author writes.");
  return part("Evidence", note, make("ul", { id: "evidence" }, ...evidence.map(quote)));
}

// `opener` gives, for a token, a function that opens that author's alert if the page has one.
function similarPart({ similar }, opener) {
  const row = ({ author, token, similarity, posts, firing }) => {
    const onclick = opener(token);
    const name = onclick ? make("button", { className: "link", onclick }, named(author)) : named(author);
    const alerts = firing.length ? ` · open alert on ${firing.join(", ")}` : "";
    return make("li", {}, name, quiet(`similarity ${similarity.toFixed(2)} · ${counted(posts, "post")}${alerts}`));
  };
  const note = similar.length
    ? "The nearest, where 1 is the same and 0 unrelated. Writing alike is no evidence against them."
    : "No other author has written enough.";
  return part("Similar accounts", quiet(note), make("ul", { id: "similar" }, ...similar.map(row)));
}

function commandsPart({ id, explain, verdict }) {
  if (!explain) return null;
  const settle = (verb) => explain.replace(` explain ${id} --reveal `, ` ${verb} ${id} `);
  const commands = verdict ? [explain] : [explain, settle("confirm"), settle("dismiss")];
  const note = quiet("This page changes nothing. See the words that drove the score, or give a verdict, in a terminal.");
  return part("Next", note, ...commands.map((command) => make("code", {}, command)));
}

function groupParts(alert) {
  const post = ({ author, time, id, url, text }) => {
    const source = quiet(named(author), time && ` · ${time}`, id && " · ", id && named(id), url && " · ", url && named(url));
    return make("li", {}, text ? make("blockquote", {}, make("p", { dir: "auto" }, text), source) : source);
  };
  const title = make("h2", {}, `${counted(alert.members.length, "account")}: group alert on ${alert.axis}`);
  const note = alert.evidence ? "The first posts of each member." : "Write the report with --reveal to see accounts and posts.";
  return [
    make("div", {}, make("div", { className: "spread" }, title, statusTag(alert)), make("p", {}, alert.reason)),
    make("dl", {}, ...facts([["First post", alert.onset.time], ["Revision", alert.revision], ["Alert", alert.id]])),
    part("Members", make("p", { id: "members" }, ...alert.members.flatMap((name, n) => [n > 0 && ", ", named(name)]))),
    part("What they shared, and when", quiet(note), make("ul", { id: "evidence" }, ...alert.shared.map(post))),
    commandsPart(alert),
  ];
}

// `axis` is undefined if it has been removed from the store.
function showDetail(place, alert, axis, opener) {
  for (const canvas of place.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
  if (!alert) return place.replaceChildren(quiet("No alert to show."));
  if (alert.members) return place.replaceChildren(...groupParts(alert).filter(Boolean));
  const path = alert.trajectory.length ? chartBox(`The share of hits along the author's posts. ${alert.reason}`) : null;
  const above = axis?.histogram && rank(alert.standing.above);
  const crowd = above ? chartBox(above) : null;
  const title = make("h2", {}, named(alert.author), `: ${alert.kind} alert on ${alert.axis}`);
  const summary = facts([
    ["Onset", atPost(alert.onset.post, alert.onset.time)],
    ["Raised at", atPost(alert.posts, alert.time)],
    ["Posts so far", whole(alert.posts_now)],
    ["p", pValue(alert.p)],
    ["Alert", alert.id],
  ]);
  const parts = [
    make("div", {}, make("div", { className: "spread" }, title, statusTag(alert)), make("p", {}, alert.reason)),
    make("dl", {}, ...summary),
    make(
      "div",
      { className: "pair" },
      path
        ? part("Trajectory", quiet(`The share of posts that hit ${alert.axis}, a few posts at a time.`), path)
        : part("Trajectory", quiet("The axis of this alert has been removed.")),
      crowd ? part("Among all authors", quiet(above), crowd) : make("div"),
      evidencePart(alert),
      similarPart(alert, opener),
    ),
    commandsPart(alert),
  ];
  place.replaceChildren(...parts.filter(Boolean));
  if (path) drawTrajectory(path.firstChild, alert, axis.floor);
  if (crowd) drawHistogram(crowd.firstChild, axis.histogram, [{ x: alert.standing.score, label: "This author" }]);
}
