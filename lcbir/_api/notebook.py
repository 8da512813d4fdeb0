"""How hits look in a notebook."""

import base64
import html
from pathlib import Path
from typing import Any

import numpy as np

from lcbir._core.paths import display_path
from segmentation.outlines import mask_to_rings, rings_to_path

SHOWN = 48
CARD = """<figure style="display: inline-block; width: 220px; margin: 4px; vertical-align: top">
<div style="position: relative"><img src="data:image/jpeg;base64,{}" alt="" style="display: block; width: 100%; object-fit: fill">
<svg viewBox="0 0 1000 1000" preserveAspectRatio="none" style="position: absolute; inset: 0; width: 100%; height: 100%">
<path d="{}" fill="none" stroke="#ffe600" stroke-width="2" vector-effect="non-scaling-stroke"/></svg></div>
<figcaption style="font-size: small; overflow-wrap: anywhere"><b>{}</b> {}</figcaption></figure>"""  # noqa: E501


def card(jpeg: bytes, mask: np.ndarray, path: Path, score: str) -> str:
    return outlined_card(jpeg, rings_to_path(mask_to_rings(mask)), str(path), score)


def outlined_card(jpeg: bytes, outline: str, name: str, title: str) -> str:
    texts = (html.escape(display_path(text)) for text in (title, name))
    return CARD.format(base64.b64encode(jpeg).decode(), outline, *texts)


class Hits(list[Any]):
    """A list, which a notebook shows as pictures. So it does a slice of one."""

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return Hits(part) if isinstance(index, slice) else part

    def _repr_html_(self) -> str:
        more = f"<p>and {len(self) - SHOWN:,} more</p>" * (len(self) > SHOWN)
        return "".join(hit._repr_html_() for hit in self[:SHOWN]) + more or "<p>No hits.</p>"
