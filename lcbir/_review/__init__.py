"""The back end of the web app: the logic of reviewing a search, without Streamlit.

collection, search  the public classes, with what only the app asks of them
state               what one browser tab is looking at
actions, screen     what the tab's grid may ask for, and what it is sent to draw
views               the grid's views, which use `paging`, `tiles`, `matches` and `photo_lists`
marking, step_names saving the marks that a tab sends, and naming what an undo did
audit               random samples of the unmarked photos, and their bound on what is left
status              every number on the page, and what is said of it
reading             changing how the words are read
finders             what proposes objects, as the marks change
large_view          why one photo scores as it does, and objects that the user points at
exporting           what the export dialog would write
"""
