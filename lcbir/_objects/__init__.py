"""Whole objects. Regions are too coarse to be objects, and SAM alone does not know what is wanted.

So SAM proposes masks, and the search chooses among them.

finder          the objects in a ranking's photos
interactive     objects that a person clicks on, boxes, adds to or cuts from
mask_selection  which of SAM's masks are the objects
prompts         the points and boxes that SAM is prompted with
heatmap         how much each patch of a photo looks like what is wanted
embeddings      what the networks compute for a photo, cached for the next question about it
windows         crops of a photo, for a closer look at a small thing
"""
