"""The rows of the table. In every one, less is better."""

import statistics
from dataclasses import asdict, dataclass, field

WIDTHS = (44, 24, 32, 12, 22, 14, 14)
HEADINGS = ("Measure", "libidx", "Against", "", "Ratio", "Must", "Aim")


def quartiles(values):
    return statistics.quantiles(values, n=4, method="inclusive") if len(values) > 1 else [values[0]] * 3


def number(value):
    return f"{value:.3g}" if value < 100 else f"{value:.0f}"


def with_spread(values, unit=""):
    low, middle, high = map(number, quartiles(values))
    return f"{middle} {unit}".strip() + (f" ({low}-{high})" if len(values) > 1 else "")


@dataclass
class Row:
    """A measure in each turn. With a baseline, `must` and `aim` bound the median of the turns' ratios to it."""

    measure: str
    values: list
    unit: str
    against: str = ""
    baseline: list = field(default_factory=list)
    must: float | None = None
    aim: float | None = None
    group: str = ""

    @property
    def scores(self):
        if not self.baseline:
            return self.values
        if len(self.baseline) != len(self.values):
            return [value / statistics.median(self.baseline) for value in self.values]
        return [value / other for value, other in zip(self.values, self.baseline, strict=True)]

    def meets(self, bound):
        return bound is None or statistics.median(self.scores) <= bound

    def cells(self):
        def verdict(bound, failure):
            return "" if bound is None else f"{number(bound)} {'met' if self.meets(bound) else failure}"

        other = f"{number(statistics.median(self.baseline))} {self.unit}" if self.baseline else ""
        ratio = with_spread(self.scores) if self.baseline else ""
        own = with_spread(self.values, self.unit)
        return self.measure, own, self.against, other, ratio, verdict(self.must, "MISSED"), verdict(self.aim, "missed")

    def to_json(self):
        return asdict(self) | {"ratio": quartiles(self.scores) if self.baseline else None}

    @classmethod
    def from_json(cls, members):
        return cls(**{name: value for name, value in members.items() if name != "ratio"})


def ratio(measure, seconds, against, baseline, must=None, aim=None):
    own, other = ([1000 * value for value in values] for values in (seconds, baseline))
    return Row(measure, own, "ms", against, other, must, aim)


def amount(measure, value, unit, must=None, aim=None):
    return Row(measure, [value], unit, must=must, aim=aim)


def fastest(times, prefix=""):
    """The name and the times of the best among the contestants whose names start with `prefix`."""
    return min(
        ((name, seconds) for name, seconds in times.items() if name.startswith(prefix)),
        key=lambda entry: statistics.median(entry[1]),
    )


def line(cells):
    return "".join(f"{cell:<{width - 2}}  " for cell, width in zip(cells, WIDTHS, strict=True)).rstrip()
