from dataclasses import field, replace

from mrclassify.frozen import frozen


@frozen
class Point:
    x: int
    note: str = field(default="", compare=False, repr=False)


@frozen
class Pixel(Point):
    pass


def test_values_compare_and_hash_by_their_class_and_compared_fields():
    assert {Point(1, "a"), Point(1, "b"), replace(Point(1), x=2), Pixel(1)} == {Point(1), Point(2), Pixel(1)}
    assert Point(1) != Pixel(1)
    assert Point(1) != (1,)


def test_a_value_shows_its_fields():
    assert repr(Pixel(3, "hidden")) == "Pixel(x=3)"
