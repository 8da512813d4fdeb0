"""The default method: one step of IL-SMIL, from soft witnesses."""

from functools import partial

from lcbir._ranking.methods import il_smil
from lcbir._ranking.methods.base import RankingMethod

# The weight of the norm was chosen on simulated searches.
PARAMETERS = il_smil.make_norm_weight(8.0), il_smil.GRAPH_WEIGHT, il_smil.TEMPERATURE

AUTO = RankingMethod("auto", "Automatic", partial(il_smil.learn, refine=False), PARAMETERS)
