from itertools import count

import pytest

from sbistream.sources.ahead import DEPTH, read_ahead


def test_items_come_in_order_with_an_error_in_its_place():
    def items():
        yield from range(30)
        raise ValueError("the 31st")

    seen = []
    with pytest.raises(ValueError, match="31st"), read_ahead(items()) as ahead:
        for item in ahead:
            seen.append(item)
    assert seen == list(range(30))


def test_leaving_early_closes_an_endless_source():
    numbers = count()
    source = (number for number in numbers)
    with read_ahead(source) as ahead:
        assert next(ahead) == 0
    assert next(numbers) <= DEPTH + 1
    assert next(source, None) is None
