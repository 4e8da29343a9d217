"""The work of `demur check`: replaying the cases, and reporting the results as text, JSON and JUnit XML."""
