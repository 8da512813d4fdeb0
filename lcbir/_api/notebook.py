"""How a hit looks in a notebook."""

import base64
import html

from lcbir._core.paths import display_path

CARD = """\
<figure style="display: inline-block; width: 220px; margin: 4px; vertical-align: top">
<div style="position: relative">
<img src="data:image/jpeg;base64,{jpeg}" alt=""
 style="display: block; width: 100%; object-fit: fill">
<svg viewBox="0 0 1000 1000" preserveAspectRatio="none"
 style="position: absolute; inset: 0; width: 100%; height: 100%">
<path d="{outline}" fill="none" stroke="#ffe600" stroke-width="2"
 vector-effect="non-scaling-stroke"/></svg></div>
<figcaption style="font-size: small; overflow-wrap: anywhere"><b>{caption}</b> {name}</figcaption>
</figure>"""


def render_card(jpeg: bytes, outline: str, name: str, caption: str) -> str:
    """Return the HTML of a thumbnail, with an SVG path over it and two texts beneath."""
    return CARD.format(
        jpeg=base64.b64encode(jpeg).decode(),
        outline=outline,
        caption=html.escape(display_path(caption)),
        name=html.escape(display_path(name)),
    )
