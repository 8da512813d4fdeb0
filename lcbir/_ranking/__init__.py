"""From a search's words and marks to a ranking, in a row of stages that `pipeline.rank` runs.

query      what is asked: the marks, the settings, and the words as `text/` reads them
parts/     for each part of the words a linear model, learned by one of `methods/`; then their union
retrieval  a shortlist from the approximate index, re-ranked by exact scores
threshold  the score where the matches end
result     the immutable outcome, with its highlights

`mil` and scikit-learn are imported where they are used, so that indexing need not wait for them.
"""
