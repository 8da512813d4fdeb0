"""The default: one step of IL-SMIL from soft witnesses, and a little of the whole image."""

from typing import Any

from lcbir._retrieval.examples import Examples
from lcbir._retrieval.methods import il_smil, whole_image
from lcbir._retrieval.methods.base import Method, Model

# A box says that the thing is meant and not its scene, whose weight falls by this share.
BOX_DISCOUNT = 0.6


def learn(examples: Examples, **parameters: Any) -> Model:
    boxed = len(examples.drawn) / len(examples.relevant)
    scene = examples.index.descriptor.scene * (1 - BOX_DISCOUNT * boxed)
    whole = scene * whole_image.query(examples) if scene else None
    return Model(il_smil.learn(examples, refine=False, **parameters).regions, whole)


AUTO = Method("auto", "Automatic", learn, (il_smil.norm(8.0), il_smil.GRAPH, il_smil.SOFTNESS))
