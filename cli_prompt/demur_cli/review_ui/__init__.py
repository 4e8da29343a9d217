"""The morning review in a terminal.

`run` takes a review from the queue to its closing summary. On the way, a key press goes through:

    screen    draws the review, with `detail` and `reading` for the item, and hands each key to the mode
    browsing  is the first mode. It opens the `question`, whose `editors` correct each type of value
    session   changes an item's state, and remembers how to undo that. `lists` names its list
    saving    hands the item's whole state to the client's sender

`wording` is the one place where an answer is put into words.
"""
