"""From typed words to scores, in stages. All but the first two work on one part of the words.

grammar      the English that is understood: joining words, negations, numbers, set phrases
parse        from the words to their parts
meaning      whether a part names a thing or describes a photo, and which nouns are its rivals
direction    the part as a linear model, and what irrelevant marks take from that
evidence     how plainly a photo shows the part, when its rivals compete for each region
fit          what the marks, and the photos that plainly show it, add to the model
reordering   the best photos in order of their evidence
naming       what photos show: names to search by, and the look-alikes of a missing thing
"""
