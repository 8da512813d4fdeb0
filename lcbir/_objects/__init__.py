"""Whole objects. Regions are too coarse to be objects, and SAM alone does not know what is wanted.

So SAM proposes masks, and the search chooses among them.

windows   parts of a photo, for a closer look at a small thing
sight     what the networks see in a photo, kept for the next question about it
heat      how much each patch of it looks like what is wanted
prompts   what to ask SAM
choice    which of its masks to take
finder    a ranking's objects
pointer   objects that a person points at, boxes, adds to or cuts from
"""
