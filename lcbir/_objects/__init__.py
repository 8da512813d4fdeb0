"""Whole objects. A detector's boxes are the candidates, and a search learns to score them.

finder           the objects that a search proposes in each photo
ranking          what the stored candidates add to a ranking: each photo's best box, and counts
candidates       a photo's candidates and their descriptors, which depend on no search
candidate_store  reading them, and computing them for one photo or for all
priors           a candidate's logit before any learning, from the words and the highlight
training_photos  which photos a search learns its objects from
examples         which candidates the user's feedback makes positive and negative
learners         from those examples to a correction of the logits
model            one search's priors, examples and correction together, and its threshold
selection        from logits to distinct objects with scores
outlines         SAM's outlines of proposed boxes
interactive      objects that a person clicks on, boxes, adds to or cuts from
networks         loading the networks, and the pixels that they are given
windows          crops of a photo, for a closer look at a small thing
"""
