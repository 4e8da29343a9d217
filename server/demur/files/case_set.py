"""The former home of these names."""

from demur.files.case_file import features_of, newest_cases, of_feature, read_case_set, with_newer_verdicts

__all__ = ["features_of", "newest_cases", "of_feature", "read_case_set", "with_newer_verdicts"]
