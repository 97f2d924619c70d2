"""The plain build that the tests of counted calls share. Nearly all of its calls are of `leaf`."""

import harness

LEAF_CALLS = 20011
ROUNDS = 100
# With no budget, counting begins at once, however slow the machine is.
COUNTING = ["--budget", "0"]
# Without samples, the time of counted calls is estimated from spot checks.
ESTIMATING = [*COUNTING, "--no-sample"]


def hot(*flags):
    return harness.build("counted/hot.c", flags=["-O2", *flags], instrument=False)


def calls(rounds=ROUNDS):
    return {"main": 1, "loop": rounds, "slow": rounds, "knows_its_caller": rounds,
            "leaf": rounds * LEAF_CALLS}


def words(text):
    """Text without the line breaks that wrapping put in."""
    return " ".join(text.split())
