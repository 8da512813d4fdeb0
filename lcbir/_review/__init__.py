"""The back end of the web app: the logic of reviewing a search, without Streamlit.

collection, search  the public classes, with what only the app asks of them
state               what one browser tab is looking at
actions, screen     what the tab's grid may ask for, and what it is sent to draw
views               the grid's five views, which use `paging`, `tiles` and `matches`
marking             saving the marks that a tab sends
progress            what the pages have yielded, and the audit sample
inspection          why one photo scores as it does
outlining           objects that the user points at
exporting           what the export dialog would write
"""
