"""Putting the best photos in order by their evidence, which is exact where the index is not."""

import numpy as np

from lcbir._ranking.scoring import Scorer
from lcbir._ranking.text.evidence import CLEAR, MATCH
from lcbir._ranking.text.fit import TextFit
from lcbir._ranking.text.meaning import Form

# The evidence has this share in the order of a name's photos. A description's are left as they are.
EVIDENCE_SHARE = 0.1
# It has this share for what the index holds badly: colours, odd words and rare things.
LARGE_EVIDENCE_SHARE = 0.5
# A thing is rare if fewer than this many photos show it.
RARE_IMAGES = 4
# A word that is written in a photo is lost in the projected regions, but makes the whole image
# fit well. So many of the best whole images are tried, and one with this cosine scores like 1.
BEST_SCENES = 16
CLEAR_SCENE = 0.13
# One with less than this has no such claim.
MIN_SCENE = 0.115


def reorder_by_evidence(
    scorer: Scorer, text: TextFit, best: np.ndarray, unmarked: np.ndarray
) -> Scorer:
    """Return a scorer by which the `best` images, and perhaps a few others, have traded places."""
    meaning = text.meaning
    if meaning.form in (Form.PHRASE, Form.SENTENCE):
        return scorer
    has_examples = bool(len(text.training_set.relevant))
    may_be_written = meaning.subject.is_all_that_is_said and not (
        meaning.is_known_noun or has_examples
    )
    scene_merits = _score_best_scenes(text, unmarked) if may_be_written else {}
    best = np.union1d(best, np.fromiter(scene_merits, int))

    strength = text.reader.read(best).strength
    is_rare = 0 < np.sum(strength >= MATCH) < RARE_IMAGES and not has_examples
    share = EVIDENCE_SHARE if meaning.form is Form.NAME and not is_rare else LARGE_EVIDENCE_SHARE
    merits = (1 - share) * scorer.score(best) + share * strength / CLEAR
    least_merits = [scene_merits.get(number, -np.inf) for number in best.tolist()]
    return scorer.reorder(best, np.maximum(merits, least_merits))


def _score_best_scenes(text: TextFit, unmarked: np.ndarray) -> dict[int, float]:
    scenes = text.find_best_scenes(unmarked, BEST_SCENES)
    cosines = text.reader.read(scenes).whole
    pairs = zip(scenes.tolist(), cosines.tolist(), strict=True)
    return {number: cosine / CLEAR_SCENE for number, cosine in pairs if cosine >= MIN_SCENE}
