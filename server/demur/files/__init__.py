"""Reading and writing Demur's own files: case files, run files, and the drafts and locks that guard them."""
