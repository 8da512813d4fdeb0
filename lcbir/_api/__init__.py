"""The public API: `Collection`, `Search` and `Hit`, and the back ends that they share with the app.

The public classes check their arguments and call a back end. `lcbir._review` calls the same back
ends for what only the app needs, so that none of that has to be public.
"""
