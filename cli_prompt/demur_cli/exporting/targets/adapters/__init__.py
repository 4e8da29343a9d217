"""What an export copies beside its data file. The `.in` files are filled in by `gates`."""
