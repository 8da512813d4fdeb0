// The photos in full rows, the divider among them, and the cursor that the keys mark.

import { button, el, plural } from "./dom.js";
import { frames, tileNode } from "./tiles.js";
import { follow } from "./viewport.js";

export class Grid {
  constructor(board) {
    this.board = board;
    const { sections, divider: at, ranking: main } = board.data;
    const nodes = sections.map(({ tiles, ranking = main }) => tiles.map((tile) => tileNode(board, { ...tile, ranking })));
    this.tiles = nodes.flat();
    const rows = (some) => el("div", { class: "grid" }, some);
    const divided = at != null && at >= 0 && at <= this.tiles.length;
    const section = (some, i) =>
      el(
        "section",
        {},
        sections[i].title && el("h4", {}, sections[i].title),
        divided ? [rows(some.slice(0, at)), this.divider(at), rows(some.slice(at))] : rows(some),
      );
    this.node = this.tiles.length ? el("div", { class: "sections" }, nodes.map(section)) : this.emptyState();
    this.point(this.tiles[0]);
  }

  get photos() {
    return this.tiles.flatMap(({ tile }) => frames(tile));
  }

  // Each unmarked photo once, though two learners may both show it.
  get unmarked() {
    const distinct = new Map(this.photos.map((tile) => [tile.id, tile]));
    return [...distinct.values()].filter(({ id }) => !this.board.marks.get(id));
  }

  find(id) {
    return [this.current, ...this.tiles].find((node) => node && frames(node.tile).some((tile) => tile.id === id));
  }

  // The tile that has all of these photos, if one has.
  holding(ids) {
    const node = this.find(ids[0]);
    return node && ids.every((id) => frames(node.tile).some((tile) => tile.id === id)) && node;
  }

  // Spreads a burst's frames out in its place, or gathers them again.
  toggleBurst(node) {
    const { board, tiles } = this;
    const { unfolded, beneath, ranking } = node?.tile ?? {};
    if (!unfolded && !beneath?.length) return;
    const old = unfolded ? tiles.filter(({ tile }) => tile.unfolded === unfolded) : [node];
    const spread = (tile) => ({ ...tile, ranking, beneath: [], unfolded: node.tile });
    const made = (unfolded ? [unfolded] : frames(node.tile).map(spread)).map((tile) => tileNode(board, tile));
    old[0].before(...made);
    for (const one of old) one.remove();
    tiles.splice(tiles.indexOf(old[0]), old.length, ...made);
    this.select(made[0]);
    board.paint();
    board.proposals.run();
  }

  divider(at) {
    const { board } = this;
    const lines = [...this.tiles]; // a burst that is opened later must not shift them
    const endAt = (i) => () => board.endMatches(lines[i]?.tile.score ?? lines[0].tile.score + 1e-4);
    const { matches, byDate } = board.data;
    const count = `${plural(matches, "match", "matches")} above this line${matches ? "" : "; more may well lie below"}`;
    if (byDate) return el("div", { class: "divider bar" }, `${count}${matches ? ", by date" : ""}`);
    const grip = el("b", { title: "Drag this onto the last match" }, count);
    const under = ({ clientX, clientY }) => grip.getRootNode().elementFromPoint(clientX, clientY)?.closest(".tile");
    const drop = (event) => event.type === "pointerup" && under(event) && board.endMatches(under(event).tile.score);
    const over = (event) => under(event) && this.point(under(event));
    const onpointerdown = (down) => down.target.closest("button") || follow(grip, down, over, drop);
    return el(
      "div",
      { class: "divider bar", onpointerdown },
      grip,
      button("Fewer", endAt(at - 2), { disabled: at === 0 }),
      button("More", endAt(at), { disabled: at === lines.length }),
      board.data.placed != null && button("Reset", () => board.endMatches(), { title: "Let the marks place it" }),
    );
  }

  emptyState() {
    const { view, filter } = this.board.data;
    let text = "Every photo is marked. Export them, or add more photos.";
    if (view === "marked") text = "Nothing is marked yet. Browse, and mark what you want.";
    if (filter) text = `No ${view === "marked" ? "marked" : "unmarked"} photo passes the filter.`;
    return el("p", { class: "empty" }, text);
  }

  // With no tile, the cursor has run off the end.
  point(node) {
    this.current?.classList.remove("current");
    this.current = node;
    node?.classList.add("current");
  }

  select(node) {
    if (!node) return;
    this.point(node);
    if (!this.board.inspector.node.open) this.focus();
    node.scrollIntoView({ block: "nearest" });
  }

  focus() {
    this.current?.focus({ preventScroll: true });
  }

  move(step) {
    this.select(this.tiles[(this.current ? this.tiles.indexOf(this.current) : this.tiles.length) + step]);
  }

  moveDown(direction) {
    if (!this.current) return this.move(direction);
    const from = this.current.getBoundingClientRect();
    const cost = (node) => {
      const to = node.getBoundingClientRect();
      const down = direction * (to.top - from.top);
      return down > 5 ? 100 * down + Math.abs(to.left + to.right - from.left - from.right) : Infinity;
    };
    const section = this.tiles.filter((node) => node.closest("section") === this.current.closest("section"));
    this.select(section.filter((node) => cost(node) < Infinity).sort((a, b) => cost(a) - cost(b))[0]);
  }

  inSight(node) {
    const { top, bottom } = node.getBoundingClientRect();
    return bottom > this.board.bars.top.getBoundingClientRect().bottom && top < innerHeight;
  }

  // A cursor that is out of sight only comes back. After the last photo it leaves, so that one key
  // too many marks nothing.
  mark(relevant) {
    const node = this.current;
    if (!node) return;
    if (!this.inSight(node)) return this.select(this.tiles.find((one) => this.inSight(one)));
    this.move(1);
    if (this.current === node) this.point(null);
    this.board.marks.set(frames(node.tile), relevant);
    this.board.paint();
  }
}
