"""Keeps a stall of a loaded machine from changing a diagnosis.

Some rules ask whether one event followed another within a few seconds. A test double takes
microseconds between them, unless the machine holds it up.
"""

import re

# The shortest interval that any rule asks about.
SHORTEST_WINDOW_MICROSECONDS = 2_000_000
TIMESTAMP = re.compile(r'("(?:time|started|parent_started|ended|since)":)(\d{16})\b')
EVENT_TIME = re.compile(r'"(?:time|ended)":(\d{16})\b')


def compressed(trace):
    """The trace's text with its times scaled to fit that interval, or None if they fit already."""
    times = [int(time) for time in EVENT_TIME.findall(trace)]
    if not times or max(times) - min(times) < SHORTEST_WINDOW_MICROSECONDS:
        return None
    first = min(times)
    factor = SHORTEST_WINDOW_MICROSECONDS / 2 / (max(times) - first)
    # Adding each time's rank keeps distinct times distinct.
    later = sorted({int(time) for _, time in TIMESTAMP.findall(trace) if int(time) > first})
    scaled = {time: first + int((time - first) * factor) + n for n, time in enumerate(later, 1)}
    return TIMESTAMP.sub(lambda match: f"{match[1]}{scaled.get(int(match[2]), match[2])}", trace)
