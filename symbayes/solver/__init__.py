"""From a problem to its decision rule, its results and their derivation."""
