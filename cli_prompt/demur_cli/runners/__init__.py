"""The three ways to reach a feature: a Python function, a command and a URL.

A runner turns an input into an output within a time limit. Whatever goes wrong with one call comes back as
`{"error": …}`, the output of a failed call. Only running out of memory raises.
"""
