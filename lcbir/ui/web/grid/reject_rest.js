// The button that marks the rest of a page irrelevant. It asks first if that would take in matches.

import { joinSpans } from "../common/clips.js";
import { button, element, setChildren } from "../common/dom.js";
import { pluralize } from "../common/text.js";

export class RejectRest {
  constructor(grid) {
    this.grid = grid;
    this.isAsking = false;
    const hidden = ["marked", "list"].includes(grid.screen.view);
    this.node = element("div", { class: "bar reject-rest", hidden });
  }

  paint() {
    const photos = this.grid.layout.unmarkedPhotos;
    const others = photos.filter(({ isMatch }) => !isMatch);
    const [matchCount, otherCount] = [photos.filter(({ isMatch }) => isMatch), others].map(
      (some) => joinSpans(some).length,
    );
    const count = matchCount + otherCount;
    this.isAsking &&= matchCount > 0;
    // A button that is replaced loses its click.
    const signature = `${this.isAsking} ${photos.map(({ id }) => id)}`;
    if (signature === this.paintedSignature) return;
    this.paintedSignature = signature;

    if (!this.isAsking) {
      const label = `The rest of this page is irrelevant (${describeCount(photos, count)})`;
      const onclick = () => (matchCount ? this.ask(true) : this.reject(photos));
      return setChildren(this.node, button(label, onclick, { disabled: !photos.length }));
    }
    // The second click of a double click must not answer the question.
    const answer = (chosen) => (event) => event.detail < 2 && this.reject(chosen);
    const matches = pluralize(matchCount, "match", "matches");
    setChildren(
      this.node,
      element("b", { role: "alert" }, `That would also mark ${matches} irrelevant.`),
      others.length > 0 &&
        button(`Only the ${otherCount} below the threshold`, answer(others), {
          class: "primary",
        }),
      button(count > 1 ? `All ${count}` : "Mark it", answer(photos)),
      button("Cancel", (event) => event.detail < 2 && this.ask(false)),
    );
  }

  ask(isAsking) {
    this.isAsking = isAsking;
    this.paint();
    this.node.scrollIntoView({ block: "nearest" });
  }

  reject(photos) {
    this.isAsking = false;
    this.grid.marks.markUnmarked(photos, false);
  }
}

/** Returns how many photos and spans some images make, given that they make `count` in all. */
function describeCount(images, count) {
  const photoCount = images.filter(({ frame }) => !frame).length;
  const [photos, spans] = [pluralize(photoCount, "photo"), pluralize(count - photoCount, "span")];
  if (photoCount === count) return photos;
  return photoCount ? `${photos} and ${spans}` : spans;
}
