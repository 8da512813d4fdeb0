// Why a photo scores as it does: its regions, and the marked ones that the best resembles.

import { el, twoPlaces } from "./dom.js";
import { photo } from "./tiles.js";

export function regionPaths(regions) {
  return regions.map(({ score, outline }) => {
    const heat = Math.min(1, Math.max(0, score ?? 0));
    const colour = `color-mix(in oklab, #ffe600 ${100 * heat}%, #14005c)`;
    return el("path", { class: "region", d: outline, style: `--heat: ${colour}` });
  });
}

export function resemblances(collection, found) {
  const figure = (other) =>
    el(
      "figure",
      { title: other.label },
      el("div", { class: "frame" }, photo(collection, other)),
      el("figcaption", {}, `${Math.round(100 * other.score)}% alike`),
    );
  const title = el("h4", {}, "Most like these parts of your marks");
  return found.length > 0 && [title, el("div", { class: "resembles" }, found.map(figure))];
}

export function regionTable(regions, paths) {
  const row = ([region, path]) =>
    el(
      "tr",
      {
        onpointerenter: () => path.classList.add("pointed"),
        onpointerleave: () => path.classList.remove("pointed"),
      },
      el("td", {}, region.score == null ? "–" : twoPlaces(region.score)),
      el("td", {}, el("i", { style: `background: ${region.colour}`, title: region.colour })),
      el("td", {}, region.texture),
      el("td", {}, region.shape),
    );
  const pairs = regions.map((region, i) => [region, paths[i]]);
  pairs.sort(([a], [b]) => (b.score ?? 0) - (a.score ?? 0));
  const head = ["Score", "Colour", "Texture", "Shape, size"].map((title) => el("th", {}, title));
  return [el("h4", {}, "Regions"), el("table", {}, el("tr", {}, head), pairs.map(row))];
}
