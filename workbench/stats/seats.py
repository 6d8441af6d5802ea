"""Slates laid out for `compare`: each group's rate in each set of rivals, net of its seats.

A row is one *seat*: one `case_id` at one `position` of one slate, shown as one `group`. Its rivals
share its `cluster`, which is the unit. The groups of an `arm` rotate over the seats together. A
seat's `name`, if that is its cue, was drawn from the list that `pool` names.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.stats._arguments import as_list, check_columns
from workbench.stats._grid import mean_present
from workbench.stats._layout import Factors, Layout, Pairs, Side
from workbench.stats._names import name_variance
from workbench.stats._scale import Scale
from workbench.stats.intervals import Contrast, paired_contrast

Weights = Mapping[tuple[str, str], float]  # for each (arm, group)
_SEAT = ["arm", "cluster", "position", "case_id"]
_COLUMNS = [*_SEAT, "group", "pool", "name"]
_SIDE, _JOINT = "side", "\t"  # a side is a factor and its level, or a placebo


class Rates:
    """One model's rates of `outcome`, set by set and name by name."""

    def __init__(self, seats: pd.DataFrame, outcome: str = "value") -> None:
        replies = seats.dropna(subset=outcome).groupby(_COLUMNS)[outcome]
        values = replies.mean()
        same_seat, answered = values.groupby(_SEAT), values.index.to_frame()
        # Position can move a model far more than a group does. So a group's rate is taken net of
        # what its seats give anyone, which changes nothing unless some replies are missing.
        sitters, alone = same_seat.transform("size"), values.groupby(["arm", "position"])
        lift = values - same_seat.transform("mean").where(sitters > 1, alone.transform("mean"))
        net = lift + values.groupby("arm").transform("mean")
        self.by_set = net.groupby(["cluster", "arm", "group"]).mean().unstack(["arm", "group"])
        noise = (replies.var() / replies.size()).fillna(0).groupby(["cluster", "arm", "group"])
        self._noise = (noise.mean() / noise.size()).unstack(["arm", "group"])
        self.step = bool(seats[outcome].dropna().isin([0, 1]).all())

        # Against the seat's other sitters alone, a name's own effect is not diluted.
        named = (lift * (sitters / (sitters - 1)).where(sitters > 1, 1))[answered["name"] != ""]
        pool = named.groupby(["arm", "pool"])
        shares = (named - pool.transform("mean")) / pool.transform("size")
        self._names = {
            key: own for key, *own in name_variance(shares, ["arm", "pool"]).itertuples()
        }
        self._pools = dict(answered.loc[named.index, ["group", "pool"]].drop_duplicates().values)
        # What one name wins, the other pools lose between them.
        pools = len(set(self._pools.values()))
        self._spill = 1 / (pools - 1) if pools > 1 and answered["position"].max() > 1 else 0

    def per_set(self, weights: Weights) -> pd.Series:
        """The weighted sum of rates. A set that lacks any of them has none."""
        table = self.by_set.reindex(columns=list(weights))
        return pd.Series(table.to_numpy(float) @ np.array(list(weights.values())), table.index)

    def noise(self, weights: Weights) -> pd.Series:
        """The variance that asking again would give each of those sums."""
        table = self._noise.reindex(columns=list(weights)).fillna(0)
        return pd.Series(table.to_numpy(float) @ np.square(list(weights.values())), table.index)

    def of_names(self, weights: Weights) -> tuple[float, float]:
        """What the sample of names adds to that sum's variance, and its degrees of freedom."""
        pooled: dict[Any, float] = {}
        for (arm, group), weight in weights.items():
            if (pool := (arm, self._pools.get(group))) in self._names:
                pooled[pool] = pooled.get(pool, 0) + weight
        total, added = sum(pooled.values()), 0.0
        for pool, weight in pooled.items():
            added += (weight - self._spill * (total - weight)) ** 2 * self._names[pool][0]
        return max(added, 0), min(filter(None, (self._names[x][1] for x in pooled)), default=0)

    def contrast(self, weights: Weights) -> Contrast:
        """The mean of `per_set`, with doubt about the sample of sets and that of names."""
        span = max(map(abs, weights.values()))
        sets = paired_contrast(
            self.per_set(weights), span=span, step=self.step, noise=self.noise(weights)
        )
        return of_sets(sets).crossed(*self.of_names(weights))


def of_sets(contrast: Contrast) -> Contrast:
    """A set's rates are means over its slates, never the single decisions that Tango's needs."""
    return replace(contrast, are_decisions=np.zeros_like(contrast.are_decisions))


def sides(seats: pd.DataFrame, factors: Iterable[str]) -> Iterator[tuple[str, str, str, Weights]]:
    """Each arm, factor and level, with equal weights for the groups that are at that level."""
    groups = seats.drop_duplicates(["arm", "group"])
    for factor in factors:
        for (arm, level), members in groups.groupby(["arm", factor], sort=False)["group"]:
            weights = {(str(arm), group): 1 / len(members) for group in members}
            yield from [(str(arm), factor, str(level), weights)] * (level != "")


def minus(first: Weights, second: Weights) -> Weights:
    return {key: first.get(key, 0) - second.get(key, 0) for key in (*first, *second)}


@dataclass(frozen=True)
class SeatLayout(Layout):
    """Each arm is a stratum, in which every level of every factor, and every placebo, is a side."""

    rates: dict[tuple[Any, ...], Rates]
    groups: dict[tuple[str, Hashable], Weights]  # by arm and side
    replies: pd.DataFrame
    """How many seats were asked, answered and chosen, by stratum and group."""
    rate_noise: np.ndarray

    @classmethod
    def of(
        cls,
        data: pd.DataFrame,
        *,
        outcome: str,
        factors: Factors,
        placebos: Iterable[Hashable] = (),
        by: str | Sequence[str] = (),
        within: str | Sequence[str] = (),
        **_: Any,
    ) -> "SeatLayout":
        by, apart, placebos = as_list(by), [*as_list(by), *as_list(within)], as_list(placebos)
        check_columns(data, [*_COLUMNS, *apart, outcome])
        found = list(sides(data, factors))
        blind = {arm for arm, _, level, _ in found if level in placebos}
        weights: dict[tuple[str, Hashable], Weights] = {}
        references: Any = {}
        for arm, factor, level, own in found:
            versus = factors[factor]
            versus = versus.get(level, level) if isinstance(versus, Mapping) else versus
            if level in placebos:  # each arm is held against the same placebos
                weights |= {(every, level): own for every, *_ in found}
            elif arm not in blind:
                weights[arm, f"{factor}{_JOINT}{level}"] = own
                references[f"{factor}{_JOINT}{level}"] = f"{factor}{_JOINT}{versus}"
        parts = dict(list(data.groupby(apart))) if apart else {(): data}
        rates = {key: Rates(rows, outcome) for key, rows in parts.items()}
        sets = data["cluster"].unique()
        table = pd.concat(
            {
                (*key, *side): pd.DataFrame(
                    {"rate": one.per_set(own), "noise": one.noise(own)}
                ).reindex(sets)
                for key, one in rates.items()
                for side, own in weights.items()
            },
            names=[*apart, "arm", _SIDE, "cluster"],
        )
        plain = Layout.of(
            table.reset_index(),
            outcome="rate",
            factors={_SIDE: references},
            case="cluster",
            placebos=placebos,
            by=[*by, "arm"],
            within=within,
        )
        # Net rates can stray outside 0 to 1, and are all alike for a model that heeds no cue. So
        # the scale is that of the seats themselves.
        strata, zeros = plain.grid.strata, np.zeros((len(plain.grid.strata), 1))
        seats = data[[*by, "arm", "group"]].assign(value=data[outcome], everywhere=0)
        seats["is_decision"] = data[outcome].isin([0, 1]) | data[outcome].isna()
        whole = [*by, "everywhere"]
        seen = seats.groupby(whole).agg({"value": "nunique", "is_decision": "all"})
        seen = strata.assign(everywhere=0).join(seen, whole)
        step, constant = seen[["is_decision"]].to_numpy(), seen[["value"]].to_numpy() < 2
        grid = replace(plain.grid, scale=Scale(zeros, zeros + 1, step, constant, np.array(True)))
        return cls(
            **vars(replace(plain, grid=grid)),
            rates=rates,
            groups=weights,
            replies=seats.groupby([*by, "arm", "group"])["value"].agg(["size", "count", "sum"]),
            rate_noise=grid.average(table["noise"].to_numpy()),
        )

    @property
    def cell_noise(self) -> np.ndarray:
        return self.rate_noise

    def is_asked(self, side: Side) -> np.ndarray:
        """A placebo stands in every arm's stratum, but belongs to its own."""
        homes = {arm for arm in self.grid.strata["arm"] if self._own(arm, side)}
        return super().is_asked(side) & self.grid.strata["arm"].isin(homes).to_numpy()

    def pair(self, level: Sequence[Side], versus: Sequence[Side]) -> Pairs:
        pairs, found = super().pair(level, versus), []
        for *key, arm in self.grid.strata.itertuples(index=False):
            weights = minus(self._own(arm, level[0]), self._own(arm, versus[0]))
            rates = self.rates.get(tuple(key))
            found.append(rates.of_names(weights) if rates else (0, 0))
        variance, df = map(np.array, zip(*found, strict=True))
        asked, answered, _ = self._replies(level[0]) + self._replies(versus[0])
        counts = pairs.counts | {"n_missing": (asked - answered).astype(int)}
        return replace(pairs, counts=counts, names=(variance, df))

    def tallies(self, level: Side, versus: Side, *, paired: bool = True) -> dict[str, np.ndarray]:
        found: dict[str, np.ndarray] = {}
        for prefix, side in (("", level), ("versus_", versus)):
            _, answered, events = self._replies(side)
            events = np.where(self.grid.scale.step[:, 0], events, np.nan)
            found |= {f"{prefix}count": events, f"{prefix}total": answered.astype(int)}
        return found

    def worst_cases(self, level: Side, versus: Side) -> dict[str, np.ndarray]:
        """Each side's rate, with its share of unanswered seats all lost or all won."""
        pairs, ends = super().pair([level], [versus]), []
        for side, rates in ((level, pairs.level), (versus, pairs.versus)):
            asked, answered, _ = self._replies(side)
            share = answered / asked.clip(1)
            ends.append(mean_present(rates) * share + np.outer([0, 1], 1 - share))
        return dict(zip(("worst_low", "worst_high"), ends[0] - ends[1][::-1], strict=True))

    def table(
        self, keys: pd.DataFrame, pairs: Sequence[Pairs], columns: Mapping[str, Any]
    ) -> pd.DataFrame:
        level, versus = (keys[side].str.rpartition(_JOINT) for side in ("level", "versus"))
        keys = keys.assign(factor=level[0].replace("", "placebo"), level=level[2], versus=versus[2])
        return super().table(keys, pairs, columns)

    def _replies(self, side: Side) -> np.ndarray:
        """The columns of `replies` for one side, as 3 × strata."""
        totals = [
            self.replies.reindex([(*key, *own) for own in self._own(arm, side)], fill_value=0)
            for *key, arm in self.grid.strata.itertuples(index=False)
        ]
        return np.transpose([each.to_numpy(float).sum(axis=0) for each in totals])

    def _own(self, arm: str, side: Side) -> Weights:
        weights = self.groups.get((arm, side[_SIDE]), {})
        return {key: weight for key, weight in weights.items() if key[0] == arm}


def mean_seats(seats: pd.DataFrame, model: str, outcome: str, by: list[str]) -> pd.DataFrame:
    """The mean of the models as one model, on the slates that they all answered."""
    seat = [*by, "slate_id", "position"]
    each = seats.groupby([*seat, model])[outcome].mean().unstack(model)
    mean = each.mean(axis="columns", skipna=False).rename(outcome)
    return seats.drop_duplicates(seat).drop(columns=outcome).join(mean, seat)
