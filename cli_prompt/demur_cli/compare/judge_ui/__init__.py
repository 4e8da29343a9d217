"""The screen on which a person judges blind pairs. Nothing here imports the manifest."""
