"""What `demur feature` does: declaring a feature from flags, renaming a verdict, and printing a feature."""
