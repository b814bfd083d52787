"use strict";
// Names and transcriptions reach the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const { title, subtitle, summary, notes, images } = JSON.parse(byId("data").textContent);
const KINDS = {
  missed: ["missed", "A label that no scored detection comes near"],
  false_alarm: ["false alarm", "A detection with no label of its own"],
  merged: ["merged", "Several labels in one detection"],
  split: ["split", "One label in several detections"],
  loose: ["loose", "On the word, but fitting too badly to count"],
  hit: ["hit", "Matched"],
  ignored: ["don't care", "Not scored"],
};
const ORDER = Object.keys(KINDS);
const BATCH = 24; // cards are built as they scroll into view
const ASPECT = 16 / 9;

const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}
const html = (name, attributes, ...children) =>
  fill(document.createElement(name), attributes, children);
const svg = (name, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
const quiet = (text, name = "span") => html(name, { class: "quiet" }, text);
const tag = (kind, text) => html("span", { class: `tag ${kind}`, title: KINDS[kind][1] }, text);
const tags = (counts) => counts.map(([kind, n]) => tag(kind, `${number(n)} ${KINDS[kind][0]}`));
const bar = (parts) =>
  html("div", { class: "bar" }, ...parts.map(([kind, share]) =>
    html("span", { class: kind, style: `width: ${100 * share}%` })));

// The totals

function showTotals() {
  document.title = byId("title").textContent = title;
  byId("subtitle").textContent = subtitle;
  const s = summary;
  const interval = s.f_interval && `95% interval ${s.f_interval.map(percent).join(" to ")}`;
  const tiles = [
    ["F", s.f, interval ?? "One image gives no interval"],
    ["Precision", s.precision, `${number(s.precision_credit)} of ${plural(s.detections, "detection")}`],
    ["Recall", s.recall, `${number(s.recall_credit)} of ${plural(s.labels, "label")}`],
    ["Average precision", s.average_precision, "Ranked by confidence"],
  ];
  for (const [name, value, detail] of tiles.filter(([, value]) => value !== null)) {
    byId("totals").append(
      html("div", { class: "panel" }, html("h2", {}, name), html("b", {}, percent(value)), quiet(detail)));
  }

  byId("notes").hidden = !notes.length;
  byId("notes").open = notes.length <= 5 || s.f === 0;
  byId("notes").firstChild.textContent = plural(notes.length, "note");
  for (const note of notes) byId("notes").lastChild.append(html("li", {}, note));

  for (const [name, outcomes, total] of [
    ["label", s.label_outcomes, s.labels],
    ["detection", s.detection_outcomes, s.detections],
  ]) {
    const counts = Object.entries(outcomes).filter(([, n]) => n);
    const scored = counts.filter(([kind]) => kind !== "ignored");
    byId("outcomes").append(
      quiet(plural(total, name)),
      bar(scored.map(([kind, n]) => [kind, n / total])),
      html("p", { class: "tags" }, ...tags(counts)));
  }

  for (const [id, bands, unit] of [["heights", s.recall_by_height, " px"], ["angles", s.recall_by_angle, "°"]]) {
    for (const { start, end, labels, recall } of bands) {
      const range = end === null ? `${start}${unit} up` : `${start}–${end}${unit}`;
      const cells = [range, bar([["", recall ?? 0]]), percent(recall), quiet(`of ${number(labels)}`)];
      byId(id).append(html("tr", {}, ...cells.map((cell) => html("td", {}, cell))));
    }
  }
}

// Drawing

function bounds(words) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of words.flatMap((word) => word.points)) {
    [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x), Math.max(bottom, y)];
  }
  return [left, top, right - left, bottom - top];
}

// A view box around some words, kept inside the picture where it fits.
function frame(image, words, margin, least) {
  if (!words.length) return [0, 0, ...(image.size ?? [16, 9])];
  const [x, y, w, h] = bounds(words);
  const width = Math.max(margin * w, margin * h * ASPECT, least * (image.size?.[0] ?? 800));
  const size = [width, width / ASPECT];
  const corner = [x + w / 2 - size[0] / 2, y + h / 2 - size[1] / 2];
  for (const axis of image.size ? [0, 1] : []) {
    size[axis] = Math.min(size[axis], image.size[axis]);
    corner[axis] = Math.max(0, Math.min(corner[axis], image.size[axis] - size[axis]));
  }
  return [...corner, ...size];
}

function details(word) {
  const parts = [word.label ? "label" : "detection"];
  if (word.iou) parts.push(`best IoU ${word.iou.toFixed(2)}`);
  if (word.credit) parts.push(`credit ${number(word.credit)}`);
  if (word.score !== undefined) parts.push(`confidence ${word.score.toFixed(2)}`);
  return parts.join(" · ");
}

// Pictures follow this script in the file, worst first, so the page is usable before they arrive.
function loadPictures(root) {
  for (const node of root.querySelectorAll("image:not([href])")) {
    const stored = byId(`picture-${node.dataset.rank}`);
    if (stored?.nextSibling) node.setAttribute("href", `data:image/jpeg;base64,${stored.textContent}`);
  }
}

function draw(image, view) {
  const picture = svg("svg", { viewBox: view.join(" ") });
  if (image.size) {
    const [width, height] = image.size;
    picture.append(svg("image", { width, height, preserveAspectRatio: "none", "data-rank": image.rank }));
    loadPictures(picture);
  }
  for (const word of image.words) {
    const classes = [word.kind, word.label ? "label" : "", isWanted(image, word) ? "" : "dim"];
    const tip = `${word.text ? `${word.text}\n` : ""}${KINDS[word.kind][0]} · ${details(word)}`;
    picture.append(svg("polygon", { points: word.points.join(" "), class: classes.join(" ") }, svg("title", {}, tip)));
  }
  for (const word of image.size ? [] : image.words) {
    if (!word.label || !word.text || word.kind === "ignored") continue;
    const [x, y, w, h] = bounds([word]); // with no picture, the transcription stands in
    const size = Math.min(0.7 * h, (1.4 * w) / word.text.length);
    const place = { x: x + w / 2, y: y + h / 2, "font-size": size };
    picture.append(svg("text", { ...place, class: isWanted(image, word) ? "" : "dim" }, word.text));
  }
  return picture;
}

// The images

let shown = [];
let filter = { kind: "", query: "" };

const matches = (text) => (text ?? "").toLowerCase().includes(filter.query);
const isWanted = (image, word) =>
  (!filter.kind || word.kind === filter.kind) && (matches(image.name) || matches(word.text));
// Splits, merges and the like are counted by their labels, so that none is counted twice.
const countOf = (image, kind) =>
  image.words.filter((word) => word.kind === kind && (word.label || kind === "false_alarm")).length;
const scoreOf = (image) => (image.f === null ? "nothing to score" : `F ${percent(image.f)}`);

function card(image, index) {
  const scored = image.words.filter((word) => word.kind !== "ignored" && isWanted(image, word));
  const counts = ORDER.map((kind) => [kind, countOf(image, kind)]).filter(([kind, n]) => n && kind !== "ignored");
  const node = html("button", { class: "card", title: image.name },
    draw(image, frame(image, scored.length ? scored : image.words, 1.15, 0.4)),
    html("div", {},
      html("div", { class: "heading" }, html("strong", {}, image.name), quiet(scoreOf(image))),
      html("div", { class: "tags" }, ...tags(counts)),
      html("div", { class: "error" }, image.error ?? "")));
  node.onclick = () => view(index);
  return node;
}

function showMore() {
  const start = byId("cards").children.length;
  byId("cards").append(...shown.slice(start, start + BATCH).map((image, i) => card(image, start + i)));
  byId("more").hidden = start + BATCH >= shown.length;
}

function applyFilter() {
  filter = { kind: byId("filters").elements.kind.value, query: byId("search").value.trim().toLowerCase() };
  shown = images.filter((image) =>
    (!filter.kind && matches(image.name)) || image.words.some((word) => isWanted(image, word)));
  if (filter.kind) {
    const counts = new Map(shown.map((image) => [image, countOf(image, filter.kind)]));
    shown.sort((a, b) => counts.get(b) - counts.get(a));
  }
  const order = filter.kind ? "those with the most first" : "those with the most mistakes first";
  byId("shown").textContent = `${number(shown.length)} of ${plural(images.length, "image")}, ${order}`;
  byId("cards").replaceChildren();
  showMore();
}

function view(index) {
  const image = shown[index];
  const whole = image.size ? [0, 0, ...image.size] : frame(image, image.words, 1.15, 0.4);
  const picture = draw(image, whole);
  const polygons = picture.querySelectorAll("polygon");
  const rows = image.words.map((word) =>
    html("button", {}, tag(word.kind, KINDS[word.kind][0]), " ", html("b", {}, word.text ?? ""), quiet(details(word), "small")));

  function zoom(chosen) {
    if (rows[chosen]?.classList.contains("chosen")) chosen = -1; // a second click zooms out
    for (const nodes of [rows, polygons]) nodes.forEach((node, i) => node.classList.toggle("chosen", i === chosen));
    picture.setAttribute("viewBox", (chosen < 0 ? whole : frame(image, [image.words[chosen]], 2.5, 0.2)).join(" "));
    rows[chosen]?.scrollIntoView({ block: "nearest" });
  }
  rows.forEach((row, i) => (row.onclick = () => zoom(i)));
  picture.onclick = (event) => zoom([...polygons].indexOf(event.target));

  byId("viewer-name").textContent = image.name;
  byId("viewer-score").textContent = `${scoreOf(image)} · click a word to zoom`;
  byId("viewer-picture").replaceChildren(picture);
  const listed = ORDER.flatMap((kind) => rows.filter((_, i) => image.words[i].kind === kind));
  byId("viewer-words").replaceChildren(...listed);
  for (const [id, target] of [["previous", index - 1], ["next", index + 1]]) {
    byId(id).disabled = !shown[target];
    byId(id).onclick = () => view(target);
  }
  if (!byId("viewer").open) byId("viewer").showModal();
}

function showImages() {
  images.forEach((image, rank) => (image.rank = rank));
  for (const kind of ["", ...ORDER.filter((kind) => kind !== "ignored")]) {
    const total = images.reduce((sum, image) => sum + countOf(image, kind), 0);
    const name = kind ? tags([[kind, total]])[0] : "All";
    byId("kinds").append(html("label", {}, html("input", { type: "radio", name: "kind", value: kind }), name));
  }
  byId("kinds").querySelector("input").checked = true;
  byId("filters").oninput = applyFilter;
  byId("filters").onsubmit = (event) => event.preventDefault();
  byId("more").onclick = showMore;
  new IntersectionObserver((seen) => seen.at(-1).isIntersecting && showMore(), { rootMargin: "600px" })
    .observe(byId("more"));
  byId("close").onclick = () => byId("viewer").close();
  document.onkeydown = (event) => {
    const id = { ArrowLeft: "previous", ArrowRight: "next" }[event.key];
    if (id && byId("viewer").open) byId(id).click();
  };
  new MutationObserver(() => loadPictures(document)).observe(document.body, { childList: true });
  applyFilter();
}

showTotals();
showImages();
