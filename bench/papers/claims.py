"""Whether a claim held: its winner's margin over each cell of its grid, seed by seed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bench.papers.definition import Item
from bench.papers.grid import cells
from bench.papers.results import Reader, Result

FOR, AGAINST, UNCLEAR, UNTESTED = "for", "against", "unclear", "untested"
RULE = (
    "A margin is the claimed winner's lead, taken seed by seed. It counts for the claim if its "
    "mean exceeds its standard deviation, against it if it falls as far below zero, and is "
    "unclear otherwise. This is a rule of thumb, not a significance test."
)


@dataclass(frozen=True)
class Judged:
    margins: list[Result]
    outcomes: list[str]
    compared: list[Result]  # the winners and their rivals

    def verdict(self, stand_in: bool) -> str:
        """On the published data, or on what stood in for it. The two never add up."""
        ours = [margin.stand_in == stand_in for margin in self.margins]
        counts = Counter(outcome for outcome, own in zip(self.outcomes, ours, strict=True) if own)
        if counts.total() == counts[UNTESTED]:
            return "not tested"
        if counts[AGAINST]:
            word = "did not hold"
        elif counts[UNCLEAR]:
            word = "inconclusive"
        else:
            word = "held" if counts[FOR] == len(self.margins) else "held where tested"
        tally = [f"{counts[k]} {k}" for k in (FOR, AGAINST, UNCLEAR, UNTESTED) if counts[k]]
        if any(own and len(m.values) == 1 for m, own in zip(self.margins, ours, strict=True)):
            tally.append("on one seed")
        return f"{word} ({', '.join(tally)})"


def judge(reader: Reader, item: Item) -> Judged:
    winners, rivals = (
        [reader.result(cell) for cell in cells(reader.paper, item, reader.budget, extra)]
        for extra in (item.winner, None)
    )
    margins = [margin(*pair) for pair in zip(winners, rivals, strict=True)]
    width = len(item.axes[1])
    rows = [margins[start : start + width] for start in range(0, len(margins), width)]
    found = [each for row in rows for each in outcomes(row, item.look.within)]
    return Judged(margins, found, winners + rivals)


def margin(winner: Result, rival: Result) -> Result:
    sign = -1 if rival.cell.work.measure.endswith("-time") else 1
    values = {
        seed: float(sign * (winner.values[seed] - value))
        for seed, value in rival.values.items()
        if seed in winner.values
    }
    return replace(
        rival,
        values=values,
        facts=[*winner.facts, *rival.facts],
        why="" if values else winner.why or rival.why or "no seed in common",
        stand_in=winner.stand_in or rival.stand_in,
        stale=winner.stale or rival.stale,
    )


def outcomes(row: Sequence[Result], within: float | None) -> list[str]:
    """With `within`, a row's margins must also lie that close together."""
    found = [each for each in row if each.values]
    excess = noise = 0.0
    if within is not None and found:
        excess = max(each.mean for each in found) - min(each.mean for each in found) - within
        noise = max(each.spread or 0 for each in found)

    def outcome(each: Result) -> str:
        if not each.values or (within is not None and len(found) < len(row)):
            return UNTESTED
        spread = each.spread or 0
        if each.mean < -spread or excess > noise:
            return AGAINST
        return FOR if each.mean > spread and excess <= 0 else UNCLEAR

    return [outcome(each) for each in row]
