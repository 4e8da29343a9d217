"""The Python client."""


class Client: ...


class Decision: ...


class Feature: ...
