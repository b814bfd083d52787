"""Recipes, the training loop and export. All but `recipes` need the train extra."""
