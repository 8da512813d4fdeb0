"""The photo protocol: a simulated user searches labelled photos for each class.

Which photos count
    For one class, a photo is *relevant* if it has an object of the class that is not flagged
    difficult, and *irrelevant* if it has no object of the class at all. A photo whose only such
    objects are difficult counts neither way: it is never marked, and rankings skip it. Copies of a
    file count once, and unreadable files not at all.

Which classes count
    A class needs 6 relevant and 6 irrelevant photos. The plan's `min_photos` raises the first
    number, and its `max_share` leaves out a class that is relevant in more than that share of the
    photos, since even a random ranking scores well on it.

The searches
    Each repeat draws, for each class, 5 relevant and 5 irrelevant photos. At most a third of the
    relevant photos are drawn, so a class needs 15 for the full 5 + 5. The draw depends on the seed,
    the repeat, the class's name and the photos' content, and not on their names or their order. A
    search starts from those marks. With the plan's `words` there are two more starts: the class's
    name alone, and its name with the marks. The name is the label with spaces for underscores, or
    what a row `label,words` of a `words.csv` beside the labels says.

    Indexing words changes a collection's features. Marks alone therefore score differently with
    `words` than without, and a figure for marks without words needs a run of its own.

The figures, each a mean over all classes and repeats, in percent
    score
        Average precision of the ranking of all photos but the drawn ones. They are left out even
        where they were not marked, so that every start is scored on the same photos.
    all_photos
        For the name alone, the average precision with the drawn photos too. It needs no draw, so it
        is the same for every seed.
    first_page
        The share of relevant photos among the first 10 of that ranking, or among as many as there
        are relevant ones.
    on_target
        The share of highlights, in up to 40 relevant photos, that lie at least half within the true
        boxes and fill at least a tenth of one.
    first_box, box_f1
        With the plan's `objects`, in 4 relevant photos of each search: how often the first object's
        box has an IoU of 0.5 with a true box, and the F1 of all their boxes together. A box on a
        difficult object counts as wrong.
    corrected_f1
        The same F1, in the same photos, once the true boxes are drawn in the relevant marks.
    found
        Starting from at most one mark of each kind, the user marks the top 10 five times. This is
        the number of relevant photos met, as a share of the most that could have been.

The README's figures come from these commands, without and with `--words`::

    lcbir bench FOLDER --protocol photos --method auto --method whole-image \\
        --min-photos 15 --max-share 0.3 --repeats 2
"""
