"""A route's declaration, its handler's annotations and its request's type all say the same thing."""

from typing import get_args, get_type_hints

import pytest
from flask import Response

from demur.api.app import ROUTE_GROUPS

ROUTES = [route for group in ROUTE_GROUPS for route in group.all]


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.handler.__name__)
def test_a_handler_takes_and_returns_what_its_route_declares(route):
    annotations = get_type_hints(route.handler)
    assert annotations.pop("return") in (route.reply, Response)
    _, *request_types = annotations.values()
    if route.schema is None:
        assert request_types == []
        return

    (request_type,) = get_args(route.schema.__orig_bases__[0])
    assert request_types == [request_type]
    fields = {field.data_key or name: field for name, field in route.schema().fields.items()}
    assert set(get_type_hints(request_type)) == set(fields)
    assert request_type.__required_keys__ == {name for name, field in fields.items() if field.required}
