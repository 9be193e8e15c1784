"""Compares an array with numpy under random keys."""

import random

import numpy as np
import pytest


def random_item(dice, size):
    def bound():
        return dice.choice([None, None, dice.randint(-size - 3, size + 3)])

    kind = dice.random()
    if kind < 0.3:
        return dice.choice([int, np.int32])(dice.randint(-size - 1, size))
    return slice(bound(), bound(), dice.choice([None, 1, 2, 3, 4, 7, 8, 100, 2**70, -1, -2, -5]))


def random_list(dice, size):
    indices = [dice.randrange(-size, size) for _ in range(dice.choice([0, 1, 2, 4, 12]))]
    mask = np.array([dice.random() < 0.2 for _ in range(size)])
    unsigned = np.array([index % size for index in indices], np.uint64)
    return dice.choice([indices, mask, unsigned, np.array(indices * 2, np.int8).reshape(2, -1)])


def random_key(dice, shape):
    items = [random_item(dice, size) for size in shape]
    if dice.random() < 0.3:
        axis = dice.randrange(len(shape))
        items[axis] = random_list(dice, shape[axis])
    first, end = sorted(dice.randint(0, len(items)) for _ in range(2))
    items = dice.choice([items, items[:end], [*items[:first], ..., *items[end:]]])
    for _ in range(dice.choice([0, 0, 1, 2])):
        items.insert(dice.randint(0, len(items)), None)
    return items[0] if len(items) == 1 else tuple(items)


def assert_slices_like(array, model, count, seed=0):
    dice = random.Random(seed)
    with_values = 0
    for _ in range(count):
        key = random_key(dice, model.shape)
        try:
            expected = model[key]
        except IndexError:
            with pytest.raises(IndexError):
                array[key]
            continue
        actual = array[key]
        assert type(actual) is type(expected), key
        np.testing.assert_array_equal(actual, expected, err_msg=repr(key), strict=True)
        with_values += expected.size > 0
    assert with_values > count / 3
