"""The native format: a folder with a JSON manifest, JSON lists and ``.npy`` arrays. Nothing is pickled."""

# ruff: noqa: F401  These are the names that other packages use.
from fastvec.runtime.storage.checksums import digest, verify
from fastvec.runtime.storage.saved import FORMAT_VERSION, Facts, Saved, is_folder, is_saved_folder, opened, require
from fastvec.runtime.storage.saving import Parts, check_target, save
