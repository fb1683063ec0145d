"""Exact search over plain arrays, dense and sparse.

A query flows one way. ``nearest`` checks and converts it into a ``Request``, ``plan`` cuts that into tasks, and for
each task ``dense_index`` or ``sparse_index`` hands its rows to the kernel. ``metrics`` is all that tells cosines from
dot products, and ``cosine`` has the public names. ``subsets`` gathers the rows that a filter allows, and ``threshold``
finds all the scores above a floor. ``pairs`` searches a matrix against itself, with ``mutual`` for dense neighbours.
"""

from fastvec.vectors.search.cosine import CosineIndex as CosineIndex  # Pickles of 0.1.0 look for it here.
