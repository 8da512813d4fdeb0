"""The benchmark behind both `lcbir bench` and the Benchmark page.

A `plan` says what to run, and the `engine` carries it out. The two papers' protocols are run by
`mil.evaluation`; `bag_sets` loads their sets, and `papers` turns their folds into rows and curves.
The `photos` protocol tests lcbir's searches on labelled photos. `runs` saves and lists the results,
`published` sets them beside the papers' figures, and `outputs` makes files of them.
"""
