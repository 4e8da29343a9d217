"""What an export copies beside its data file. `adapter_files` fills in the `.in` templates."""
