"""A criterion whose scores come from a fitted classifier."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rag_hier.criteria._criterion import Criterion
from rag_hier.criteria._decorator import criterion
from rag_hier.criteria._forest import Forest
from rag_hier.criteria._pair_features import Describer, Features, as_features
from rag_hier.criteria._scorer import Scorer
from rag_hier.graph._graph import RegionGraph


class Learned(Criterion):
    """The probability that two regions should stay apart, as a classifier of pairs judges it.

    `rag_hier.learning.train` makes one from graphs and their truths. It combines with other
    probabilities like any criterion. Regions that do not touch score 1, since it saw no such pair.

    Parameters
    ----------
    classifier
        Anything with scikit-learn's ``predict_proba``, fitted on rows such as those of
        `rag_hier.learning.training_pairs`, where class 1 means apart. It is called once for all
        the candidates of a region. Random forests and extra trees run as compiled code.
    features : list of str, or callable
        The same as in training. Names of statistics give the default description of a pair: its
        sizes, the statistics of its edge, and those of its regions with their differences. A
        function ``f(a, b, edge)`` returns a list of columns instead. Its arguments show the
        statistics as attributes, with a row per pair, and it must not depend on which region
        comes first.

    Examples
    --------
    >>> import rag_hier as rh
    >>> from sklearn.linear_model import LogisticRegression
    >>> model = LogisticRegression().fit([[0], [1], [9], [10]], [0, 0, 1, 1])
    >>> learned = Learned(model, lambda a, b, edge: [abs(a.tone - b.tone)])
    >>> graph = rh.RegionGraph.from_labels([[1, 2, 3]], stats={"tone": rh.stats.Mean([[0, 1, 9]])})
    >>> rh.agglomerate(graph, learned).cut(level=0.5)
    array([[1, 1, 2]], dtype=int32)
    """

    kind = "probability"

    def __init__(self, classifier: Any, features: Features) -> None:
        if not hasattr(classifier, "predict_proba"):
            raise TypeError(
                f"classifier needs a predict_proba method, which {type(classifier).__name__} "
                "lacks; wrap it in scikit-learn's CalibratedClassifierCV"
            )
        self.classifier, self.features = classifier, as_features(features)

    @property
    def grows_with_group(self) -> bool:
        """True: a group scores the sum of the hazards of its pairs."""
        return True

    def emit(self, scorer: Scorer, graph: RegionGraph) -> int:
        """Add one step, which reads whatever the features need."""
        describer, predict = Describer.of(self.features, graph), _predictor(self.classifier)
        reads = describer.of_regions + describer.of_edge

        @criterion(kind="probability", reads=reads, apart=1.0, batch=True)
        def Learned(a: Any, b: Any, edge: Any) -> np.ndarray:
            return predict(describer.candidates(a, b, edge))

        return Learned().emit(scorer, graph)

    def __eq__(self, other: Any) -> bool:
        same = super().__eq__(other) and self.features == other.features
        return same and self.classifier is other.classifier

    __hash__ = Criterion.__hash__

    def __repr__(self) -> str:
        features = getattr(self.features, "__name__", self.features)
        return f"Learned(<{type(self.classifier).__name__}>, {features})"


def _predictor(model: Any) -> Callable[[np.ndarray], np.ndarray]:
    """The function from rows to the probability of class 1."""
    from sklearn.base import BaseEstimator
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
    from sklearn.utils.validation import check_is_fitted

    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    if (classes := np.asarray(getattr(model, "classes_", [0, 1])).tolist()) != [0, 1]:
        raise ValueError(f"the classes must be 0 (merge) and 1 (stay apart), not {classes}")
    forest = (
        Forest.of(model) if type(model) in (ExtraTreesClassifier, RandomForestClassifier) else None
    )
    width = getattr(model, "n_features_in_", None)

    def predict(rows: np.ndarray) -> np.ndarray:
        if width not in (None, rows.shape[1]):
            raise ValueError(
                f"the classifier was fitted on {width} features, but this graph gives "
                f"{rows.shape[1]}; use the same statistics, bins and channels as in training"
            )
        if forest is None:
            return np.asarray(model.predict_proba(rows))[:, 1]
        return forest.predict(rows.astype(np.float32))[:, 1]

    return predict
