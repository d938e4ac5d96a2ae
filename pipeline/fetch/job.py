"""Make a machine, or a folder to copy to one, ready to train with no network."""

from collections.abc import Iterable
from pathlib import Path

from avspot.core.files import StrPath
from avspot.core.weights import models_folder
from avspot.pipeline.recipes.load import load_recipe


def fetch(recipes: Iterable[StrPath] = ("default",)) -> Path:
    """Download and prepare the networks that the recipes need, and give the folder that holds them."""
    for recipe in map(load_recipe, recipes):
        for extractor in recipe.extractors:
            extractor.graphs()
    return models_folder()
