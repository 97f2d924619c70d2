"""Cases that run only with --full-matrix, which `./dev release-check full_matrix` passes."""

import itertools

import pytest


def only_in_full(*values, id=None):
    return pytest.param(*values, id=id, marks=pytest.mark.full_matrix)


def in_turns(*axes):
    """Every combination. Without --full-matrix, only as many as give each value a turn."""
    turns = {tuple(turn % len(axis) for axis in axes) for turn in range(max(map(len, axes)))}
    return [(pytest.param if choice in turns else only_in_full)(
                *(list(axis)[index] for axis, index in zip(axes, choice)))
            for choice in itertools.product(*(range(len(axis)) for axis in axes))]
