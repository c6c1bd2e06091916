"""What scikit-learn asks of an estimator. Inheriting from its own base class would cost a second to import."""

import inspect
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from topicset.errors import InputError


class ScikitLearnContract:
    """Lets a tagger be cloned, searched over, cross-validated, and be the last step of a pipeline."""

    topics_: list[Any]

    @property
    def classes_(self) -> NDArray[Any]:
        """`topics_`, under scikit-learn's name."""
        return np.array(self.topics_)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **parameters: Any) -> Self:
        """Change some of the constructor's arguments."""
        if unknown := parameters.keys() - self.get_params().keys():
            raise InputError(f"There is no parameter {min(unknown)!r}. Choose from {', '.join(self.get_params())}.")
        vars(self).update(parameters)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "topics_")

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this, so it has been imported by then.

        It is not declared a classifier, since cross-validation would then refuse topics that are given as lists.
        """
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=True),
            input_tags=InputTags(sparse=True, string=True),
        )
