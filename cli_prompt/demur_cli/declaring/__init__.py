"""What `demur feature` does: `changes` declares a feature from flags, and `showing` prints one."""
