"""AttentionMIL: a small network that pools a bag's instances by gated attention.

The network's weights are a dict, with the paper's letters where it has them:

- W and b embed an instance: h = relu(x W + b).
- V, U and w give its attention: a softmax, within the bag, of (tanh(h V) * sigmoid(h U)) w.
- c and d classify: the bag's logit is d plus the attention-weighted sum of h c.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mil._bags import Array, Bags, Stack
from mil._common.base import WholeBagClassifier, compute_balanced_weights, select_labelled
from mil._common.columns import compute_means, compute_total_variance, find_used_columns

Weights = dict[str, Array]

# Instances are scaled to lie about this far from their mean, whatever their units.
INPUT_SCALE = 3
# How far each Adam step moves its running mean of the gradient: 1 - beta_1.
ADAM_MEAN_RATE = 0.1
# The same for its running mean of the squared gradient: 1 - beta_2.
ADAM_SQUARE_RATE = 0.001
# Keeps Adam's step finite where the gradient vanishes.
ADAM_EPSILON = 1e-6


class AttentionMIL(WholeBagClassifier):
    """Attention-based deep MIL (Ilse, Tomczak and Welling, ICML 2018), with gated attention.

    It has one hidden layer where the paper has three, and no dropout. Adam trains it on all bags at
    once, with both classes counting alike.

    Parameters
    ----------
    hidden : int, default=32
        The width of an instance's embedding. The attention layer has about half that width.
    alpha : float, default=0.01
        The weight decay.
    learning_rate : float, default=0.01
        Adam's step size.
    epochs : int, default=100
        The number of Adam steps.
    random_state : int or None, default=0
        Seeds the starting weights.

    Attributes
    ----------
    weights_ : dict of str to ndarray
        The network's weights.

    Examples
    --------
    >>> bags = [[[0, 0], [1, 1]], [[1, 0.9], [0.1, 0]], [[0, 0.1]], [[0.1, 0.1]]]
    >>> AttentionMIL().fit(bags, [1, 1, 0, 0]).predict(bags).tolist()
    [1, 1, 0, 0]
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
        """Return the attention that the network pays to each instance.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)
            The bags to look at.

        Returns
        -------
        list of ndarray of shape (instances,)
            One array for each bag, which sums to one.
        """
        stack = self._check_test_bags(bags)
        return stack.split(run_network(self.weights_, self._rescale(stack), self._centre).attention)

    def _fit(self, stack: Stack, signs: Array) -> None:
        self._check_positive_integers("hidden", "epochs")
        self._check_positive_numbers("learning_rate")
        self._check_positive_numbers("alpha", allow_zero=True)
        stack, is_positive = select_labelled(stack, signs)
        self._columns = find_used_columns(stack.instances)
        self._scale = INPUT_SCALE / np.sqrt(compute_total_variance(stack.instances))
        stack = self._rescale(stack)
        self._centre = compute_means(stack.instances)
        self.weights_ = self._initialize_weights(len(self._columns))
        self._run_adam(stack, is_positive)

    def _run_adam(self, stack: Stack, is_positive: Array) -> None:
        """Train `weights_` in place, with one full-batch step an epoch."""
        weights = self.weights_
        mean = {name: np.zeros_like(values) for name, values in weights.items()}
        mean_square = {name: np.zeros_like(values) for name, values in weights.items()}
        for step in range(1, self.epochs + 1):
            _, gradients = compute_loss(weights, stack, self._centre, is_positive, self.alpha)
            mean_correction = 1 - (1 - ADAM_MEAN_RATE) ** step
            square_correction = 1 - (1 - ADAM_SQUARE_RATE) ** step
            for name, gradient in gradients.items():
                mean[name] += ADAM_MEAN_RATE * (gradient - mean[name])
                mean_square[name] += ADAM_SQUARE_RATE * (gradient**2 - mean_square[name])
                magnitude = np.sqrt(mean_square[name] / square_correction) + ADAM_EPSILON
                weights[name] -= self.learning_rate * mean[name] / mean_correction / magnitude

    def _score_bags(self, stack: Stack) -> Array:
        return run_network(self.weights_, self._rescale(stack), self._centre).logits

    def _rescale(self, stack: Stack) -> Stack:
        """Return the bags as the network takes them: the used features only, scaled."""
        return Stack(stack.instances[:, self._columns] * self._scale, stack.sizes)

    def _initialize_weights(self, n_features: int) -> Weights:
        """Return random weights, each with a variance of one over its inputs, and zero biases."""
        rng = np.random.default_rng(self.random_state)
        attention_width = 1 + self.hidden // 2
        shapes = {
            "W": (n_features, self.hidden),
            "V": (self.hidden, attention_width),
            "U": (self.hidden, attention_width),
            "w": (attention_width,),
            "c": (self.hidden,),
        }
        weights = {
            name: rng.normal(0, max(1, shape[0]) ** -0.5, shape) for name, shape in shapes.items()
        }
        return weights | {"b": np.zeros(self.hidden), "d": np.zeros(1)}


class NetworkActivations(NamedTuple):
    """What a forward pass computes. `logits` has a row for each bag, the rest for each instance."""

    embedding: Array
    content: Array
    gate: Array
    attention: Array
    votes: Array
    logits: Array


def run_network(weights: Weights, stack: Stack, centre: Array) -> NetworkActivations:
    """Return the activations of a forward pass."""
    # Centring is folded into the first layer, so that sparse instances stay sparse.
    embedding = (stack.instances @ weights["W"] + weights["b"] - centre @ weights["W"]).clip(0)
    content = np.tanh(embedding @ weights["V"])
    gate = expit(embedding @ weights["U"])
    attention = stack.softmax((content * gate) @ weights["w"])
    votes = embedding @ weights["c"]
    logits = np.add.reduceat(attention * votes, stack.starts) + weights["d"]
    return NetworkActivations(embedding, content, gate, attention, votes, logits)


def compute_loss(
    weights: Weights, stack: Stack, centre: Array, is_positive: Array, alpha: float
) -> tuple[float, Weights]:
    """Return the balanced logistic loss with weight decay, and its gradient for each weight."""
    embedding, content, gate, attention, votes, logits = run_network(weights, stack, centre)
    bag_weights = compute_balanced_weights(is_positive)
    loss = bag_weights @ (np.logaddexp(0, logits) - is_positive * logits)

    # Backpropagation: `d_x` is the loss's derivative by x, taken before x's non-linearity.
    d_logits = bag_weights * (expit(logits) - is_positive)
    d_votes = d_logits[stack.bag_index] * attention
    d_attention = d_votes * (votes - (logits - weights["d"])[stack.bag_index])
    d_gated = np.outer(d_attention, weights["w"]) * gate
    d_content = d_gated * (1 - content**2)
    d_gate = d_gated * content * (1 - gate)
    d_embedding = (
        np.outer(d_votes, weights["c"]) + d_content @ weights["V"].T + d_gate @ weights["U"].T
    )
    d_embedding *= embedding > 0
    gradients = {
        "W": stack.instances.T @ d_embedding - np.outer(centre, d_embedding.sum(axis=0)),
        "V": embedding.T @ d_content,
        "U": embedding.T @ d_gate,
        "w": d_attention @ (content * gate),
        "c": d_votes @ embedding,
    }

    # The biases, b and d, do not decay.
    loss += alpha / 2 * sum(np.sum(weights[name] ** 2) for name in gradients)
    gradients = {name: gradient + alpha * weights[name] for name, gradient in gradients.items()}
    gradients["b"] = d_embedding.sum(axis=0)
    gradients["d"] = d_logits.sum(keepdims=True)
    return float(loss), gradients
