"""The classifiers that a recipe can name."""

from avspot.core.parts import Table
from avspot.fusion.classifier import Classifier

CLASSIFIERS: Table[Classifier] = Table(
    "classifier",
    "avspot.fusion.classifiers",
    {
        "kernel": "kernel.Kernel",
        "cells": "cells.Cells",
    },
)
