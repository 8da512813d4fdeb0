"""A small network that pools a bag's instances by gated attention."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mil._bags import Array, Bags, Stack, means, total_variance, used_columns
from mil._common.base import WholeBagClassifier, balanced, labelled

Weights = dict[str, Array]
# Instances are scaled to lie about this far from their mean, whatever their units.
SPREAD = 3


class AttentionMIL(WholeBagClassifier):
    """Attention-based deep MIL (Ilse, Tomczak and Welling, ICML 2018), with gated attention.

    It has one hidden layer where the paper has three, and no dropout. Adam trains it on all bags at
    once, with both classes counting alike.

    Parameters
    ----------
    hidden : int
        Width of an instance's embedding; the attention's is half of it.
    alpha : float
        Weight decay.
    learning_rate, epochs : float, int
    random_state : int
        Seeds the starting weights.
    """

    def __init__(
        self,
        hidden: int = 32,
        alpha: float = 0.01,
        learning_rate: float = 0.01,
        epochs: int = 100,
        random_state: int | None = 0,
    ) -> None:
        self.hidden = hidden
        self.alpha = alpha
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.random_state = random_state

    def attention(self, bags: Bags) -> list[Array]:
        """Return each bag's weights for its instances, which sum to one."""
        stack = self._check_unseen(bags)
        return stack.split(forward(self.weights_, self._prepared(stack), self._centre).attention)

    def _fit(self, stack: Stack, signs: Array) -> None:
        self._expect_count("hidden", "epochs")
        self._expect_number("learning_rate")
        self._expect_number("alpha", zero=True)
        stack, positive = labelled(stack, signs)
        self._columns = used_columns(stack.instances)
        self._scale = SPREAD / np.sqrt(total_variance(stack.instances))
        stack = self._prepared(stack)
        self._centre = means(stack.instances)
        self.weights_ = weights = self._start(len(self._columns))
        mean, square = ({name: 0 * one for name, one in weights.items()} for _ in range(2))
        for step in range(1, self.epochs + 1):
            _, slopes = loss_and_gradient(weights, stack, self._centre, positive, self.alpha)
            for name, slope in slopes.items():
                mean[name] += 0.1 * (slope - mean[name])
                square[name] += 0.001 * (slope**2 - square[name])
                size = np.sqrt(square[name] / (1 - 0.999**step)) + 1e-6
                weights[name] -= self.learning_rate * mean[name] / (1 - 0.9**step) / size

    def _bag_scores(self, stack: Stack) -> Array:
        return forward(self.weights_, self._prepared(stack), self._centre).logits

    def _prepared(self, stack: Stack) -> Stack:
        return Stack(stack.instances[:, self._columns] * self._scale, stack.sizes)

    def _start(self, width: int) -> Weights:
        rng, hidden, gate = (
            np.random.default_rng(self.random_state),
            self.hidden,
            1 + self.hidden // 2,
        )
        shapes = {
            "W": (width, hidden),
            "V": (hidden, gate),
            "U": (hidden, gate),
            "w": (gate,),
            "c": (hidden,),
        }
        weights = {
            name: rng.normal(0, max(1, shape[0]) ** -0.5, shape) for name, shape in shapes.items()
        }
        return weights | {"b": np.zeros(hidden), "d": np.zeros(1)}


class Pass(NamedTuple):
    embedded: Array
    content: Array
    gate: Array
    attention: Array
    votes: Array
    logits: Array


def forward(weights: Weights, stack: Stack, centre: Array) -> Pass:
    """Centring is folded into the first layer, so that sparse instances stay so."""
    embedded = (stack.instances @ weights["W"] + weights["b"] - centre @ weights["W"]).clip(0)
    content, gate = np.tanh(embedded @ weights["V"]), expit(embedded @ weights["U"])
    attention, votes = stack.softmax((content * gate) @ weights["w"]), embedded @ weights["c"]
    logits = np.add.reduceat(attention * votes, stack.starts) + weights["d"]
    return Pass(embedded, content, gate, attention, votes, logits)


def loss_and_gradient(
    weights: Weights, stack: Stack, centre: Array, positive: Array, alpha: float
) -> tuple[float, Weights]:
    embedded, content, gate, attention, votes, logits = forward(weights, stack, centre)
    shares = balanced(positive)
    loss = shares @ (np.logaddexp(0, logits) - positive * logits)
    by_logit = shares * (expit(logits) - positive)
    by_vote = by_logit[stack.owner] * attention
    by_energy = by_vote * (votes - (logits - weights["d"])[stack.owner])
    by_gated = np.outer(by_energy, weights["w"]) * gate
    by_content, by_gate = by_gated * (1 - content**2), by_gated * content * (1 - gate)
    by_hidden = (
        np.outer(by_vote, weights["c"]) + by_content @ weights["V"].T + by_gate @ weights["U"].T
    )
    by_hidden *= embedded > 0
    slopes = {
        "W": stack.instances.T @ by_hidden - np.outer(centre, by_hidden.sum(axis=0)),
        "V": embedded.T @ by_content,
        "U": embedded.T @ by_gate,
        "w": by_energy @ (content * gate),
        "c": by_vote @ embedded,
    }
    loss += alpha / 2 * sum(np.sum(weights[name] ** 2) for name in slopes)
    slopes = {name: slope + alpha * weights[name] for name, slope in slopes.items()}
    return float(loss), slopes | {"b": by_hidden.sum(axis=0), "d": by_logit.sum(keepdims=True)}
