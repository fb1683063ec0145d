import numpy as np

def add_margins(
    offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, row_sums: np.ndarray, column_sums: np.ndarray
) -> None: ...
def is_canonical(offsets: np.ndarray, columns: np.ndarray, width: int) -> bool: ...
def ratios_above(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    row_scales: np.ndarray,
    column_scales: np.ndarray,
    least: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
def weigh(offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, weights: np.ndarray, norm: int) -> None: ...
def largest(
    offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
def row_lengths(
    offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, chosen: np.ndarray | None
) -> np.ndarray: ...
def transpose(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    first: int,
    last: int,
    cursors: np.ndarray,
    new_rows: np.ndarray,
    new_values: np.ndarray,
) -> None: ...
