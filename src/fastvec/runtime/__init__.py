"""What every layer stands on: files, saved folders, threads, the machine, checks and errors."""
