"""The widget's tests. They are a package so that one browser can last for all of them, and no longer."""
