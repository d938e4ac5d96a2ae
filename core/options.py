"""Ranges for the options of parts. They are checked when a recipe is read."""

from typing import Annotated

from annotated_types import Ge, Gt, Lt

Count = Annotated[int, Gt(0)]
Positive = Annotated[float, Gt(0)]
Share = Annotated[float, Ge(0), Lt(1)]
