"""The server beside Streamlit: its state, its guard, and the routes that the scripts call.

state      the one object that owns the rest of the state
workspace  the open collections, and the indexing that runs on them
samples    the bundled sample photos
jobs       background work
uploads    files on their way in, and exports on their way out
outlining  finding and editing objects for all tabs
routes     what the browser's scripts call, with the requests in `schemas`
sign_in    the guard in front of it all, with its settings in `access`
launch     starting it
"""
