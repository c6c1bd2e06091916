"""Show results as data frames. pandas is imported only when one is asked for."""

from typing import TYPE_CHECKING, Any

from topicset.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


class ShownAsFrame:
    """A result that has `to_frame`, and that a notebook shows as that frame."""

    def to_frame(self) -> "pd.DataFrame":
        """The result as a pandas data frame."""
        raise NotImplementedError

    def _repr_html_(self) -> str | None:
        """Without pandas, a notebook falls back on `repr`."""
        try:
            return self._caption() + self.to_frame().to_html(max_rows=30, float_format="{:.3f}".format)
        except InputError:
            return None

    def _caption(self) -> str:
        """HTML to stand above the frame."""
        return ""

    @staticmethod
    def _frame(data: Any, **options: Any) -> "pd.DataFrame":
        try:
            import pandas as pd
        except ImportError:
            raise InputError("to_frame needs pandas. Run: pip install pandas") from None
        return pd.DataFrame(data, **options)
