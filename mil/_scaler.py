"""BagScaler: any scikit-learn transformer, applied to the instances of bags."""

from typing import Any, Self

from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.preprocessing import MinMaxScaler, Normalizer
from sklearn.utils.validation import check_is_fitted

from mil._bags import Bags, Matrix, check_bags


class BagScaler(TransformerMixin, BaseEstimator):
    """Apply a scikit-learn transformer to the instances of every bag.

    Parameters
    ----------
    transformer : scikit-learn transformer, optional
        By default the papers' scaling: min-max to [0, 1] for dense bags, unit rows for sparse ones.

    Attributes
    ----------
    transformer_ : scikit-learn transformer
        The fitted transformer.

    Examples
    --------
    >>> [bag.tolist() for bag in BagScaler().fit_transform([[[0], [2]], [[4]]])]
    [[[0.0], [0.5]], [[1.0]]]
    """

    def __init__(self, transformer: Any = None) -> None:
        self.transformer = transformer

    def fit(self, bags: Bags, y: Any = None) -> Self:
        """Fit the transformer to the instances of all bags together.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)
            The bags, dense or sparse.
        y : ignored
            Accepted for the sake of pipelines.

        Returns
        -------
        self
            The fitted scaler.
        """
        instances = check_bags(bags).instances
        default = Normalizer() if sparse.issparse(instances) else MinMaxScaler()
        self.transformer_ = default if self.transformer is None else clone(self.transformer)
        self.transformer_.fit(instances)
        self.n_features_in_: int = instances.shape[1]
        return self

    def transform(self, bags: Bags) -> list[Matrix]:
        """Return the bags with their instances transformed.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)
            The bags to transform.

        Returns
        -------
        list of arrays
            One array for each bag, with the same number of rows.
        """
        check_is_fitted(self)
        stack = check_bags(bags, self.n_features_in_)
        return stack.split(self.transformer_.transform(stack.instances))
