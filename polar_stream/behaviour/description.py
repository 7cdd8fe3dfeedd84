"""An author's signs of a machine, in plain words."""

from collections import Counter
from statistics import median_low

from polar_stream.behaviour.form import HASHTAG, LINK, MENTION, NO_SHAPE, WORDS, parts_of
from polar_stream.behaviour.habits import HOURS, Habits, same_pause
from polar_stream.behaviour.signs import Crowd, signs_of

_PARTS = {WORDS: "text", LINK: "a link", MENTION: "a mention", HASHTAG: "a hashtag"}
_NEARLY = -0.1  # a sign this near its bar is worth telling beside the one that is over it
_NAMED_PARTS = 4
_EVEN_LENGTH = 0.35
_IMPERSONAL = 0.1
_AWAKE = 0.4  # of an even share of the posts, in every part of the day


def describe(habits: Habits, crowd: Crowd) -> str:
    """Empty if there is no sign to tell of."""
    if not habits.posts or not crowd.is_known:
        return ""
    mould, template, clockwork = (excess > _NEARLY for excess in crowd.excess(signs_of(habits)))
    said = [_mould(habits)] if mould else []
    if template:
        said.append(f"{habits.figures.template:.0%} of the phrases in its posts are repeated from its earlier ones")
    if clockwork:
        said.append(_clockwork(habits))
    if not said:
        return ""
    if _never_sleeps(habits):
        said[-1] += ", day and night" if clockwork else "; it posts day and night"
    return f"{'; '.join(said)}. That is far from the typical one of the {crowd.accounts:,} active accounts here."


def _mould(habits: Habits) -> str:
    figures = habits.figures
    shape, count = max(Counter(habits.shapes).items(), key=lambda each: each[1] * (each[0] != NO_SHAPE))
    names = [_PARTS[part] for part in parts_of(shape)]
    if len(names) < 2:
        what = f"{''.join(names)} alone"
    elif len(names) > _NAMED_PARTS:
        what = "laid out in the same way"
    elif names == [_PARTS[WORDS], _PARTS[LINK]] and figures.first_person < _IMPERSONAL:
        what = "a headline and a link"
    else:
        what = f"{', '.join(names[:-1])} and {names[-1]}"
    alike = {
        "of much the same length": figures.length_gap < _EVEN_LENGTH,
        "most with the same first word": figures.same_first > 0.5,
        "most with the same last word": figures.same_last > 0.5,
    }
    return ", ".join([f"{count} of its last {len(habits.shapes)} posts are {what}", *filter(alike.get, alike)])


def _clockwork(habits: Habits) -> str:
    pause, share = median_low(habits.gaps), f"{habits.figures.on_beat:.0%} of its posts come"
    if not pause or 2 * sum(same_pause(pause, gap) for gap in habits.gaps) <= len(habits.gaps):
        return f"{share} on a fixed schedule"
    minutes = round(pause / 60)
    return f"{share} on a timer, one every " + (f"{minutes} minutes" if minutes < 120 else f"{minutes / 60:.3g} hours")


def _never_sleeps(habits: Habits) -> bool:
    parts, counts = 24 // HOURS, Counter(habits.hours)
    return len(counts) == parts and min(counts.values()) >= max(2, _AWAKE * len(habits.hours) / parts)
