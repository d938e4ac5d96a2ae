"""How well found events and scores agree with labels, and the folds that keep the measurement honest."""
