"""The widget's source and its template helper."""
