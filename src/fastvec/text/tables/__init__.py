"""Text in a column of a table: in a CSV, JSON Lines or Parquet file, or in a data frame.

All of them become Arrow arrays, so no row or token needs a Python object. pyarrow is imported when a table is read.
"""
