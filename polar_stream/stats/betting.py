"""A betting e-process against "the expected hit share, given the past, is at most the floor".

One unit of capital is spread over every burst at which a change could begin, so a long clean past cannot bury a
change. Under the null the total is a non-negative supermartingale, and by Ville's inequality one over its maximum
is a p-value however often it is read.

>>> wealth = start()
>>> [round(bet(wealth, burst, share=1.0, floor=0.01)) for burst in range(3)]
[10, 551, 39763]
"""

STAKES = (0.1, 0.25, 0.5, 0.85)
AT_ONCE = 0.2  # of the capital is staked from the first burst: a bot has no clean past, and often few posts
HORIZON = 100  # bursts by which half of the rest is in play
_CAP = 1e100  # giving wealth away keeps the test valid, and the numbers finite


def start() -> list[float]:
    return [AT_ONCE] * len(STAKES)


def bet(wealth: list[float], burst: int, share: float, floor: float, boldness: float = 1.0) -> float:
    """Update `wealth` in place with the hit share of the test's `burst`-th burst (from 0); return the e-value.

    `boldness`, from 0 to 1, scales the stakes. Like the floor, it may depend on the past alone.
    """
    reserve = (1 - AT_ONCE) * HORIZON / (HORIZON + burst + 1)
    fresh = reserve / (HORIZON + burst)
    gain = boldness * (share / floor - 1)
    total = 0.0
    for index, stake in enumerate(STAKES):
        held = (wealth[index] + fresh) * (1 + stake * gain)
        wealth[index] = held = held if held < _CAP else _CAP
        total += held
    return total / len(STAKES) + reserve
