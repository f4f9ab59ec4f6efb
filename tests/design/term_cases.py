"""A frame with every type of column, and terms that must all be trees of known operations."""

import json
import unicodedata

import numpy as np
import pandas as pd
from scipy import special

from tdisc.design.storage import schema_from_json, schema_to_json


def make_frame(n=400, seed=0):
    rng = np.random.default_rng(seed)
    seconds = pd.to_timedelta(rng.integers(0, 60 * 365 * 86_400, n), "s")
    frame = pd.DataFrame(
        {
            "y": rng.integers(0, 2, n),
            "x": rng.normal(size=n),
            "z": rng.uniform(1, 3, n),
            "r": rng.integers(-20, 20, n) / 10,
            "k": rng.integers(0, 4, n),
            "u": rng.integers(0, 2, n),
            "flag": rng.random(n) < 0.5,
            "g": rng.choice(["north", "O'Hara", "Évora", 'a"b%_'], n),
            "code": rng.choice(["01", "02", "10"], n),
            "size": pd.Categorical(rng.choice(list("SML"), n), list("SML"), ordered=True),
            "kc": pd.Categorical(rng.integers(1, 4, n)),
            "d": pd.Timestamp("1960-01-01") + seconds,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 3, n), "D"),
        }
    )
    gaps = rng.random((4, n)) < 0.2
    return frame.assign(
        xm=frame.x.mask(gaps[0]),
        gm=frame.g.mask(gaps[1]),
        cm=frame["size"].mask(gaps[2]),
        dm=frame.d.mask(gaps[3]),
        iso=frame.d.dt.strftime("%Y-%m-%d"),
    )


def awkward(seed=1, n=120):
    """New rows with gaps, zeros, extremes, unseen levels and untidy text."""
    rng, frame = np.random.default_rng(seed), make_frame(n, seed)
    numbers = [np.nan, 0.0, -1.0, np.inf, -np.inf, 1e-200, 1e200, -800.0, 1000.0]
    texts = [None, "", " ", "zebra", " north\t", "north\xa0", unicodedata.normalize("NFD", "Évora")]
    for names, values in (("x z xm", numbers), ("r k", [np.nan, 0, 7]), ("g gm", texts)):
        for name in names.split():
            odd = pd.Series(rng.choice(np.array(values, dtype=object), n)).infer_objects()
            frame[name] = frame[name].mask(rng.random(n) < 0.2, odd)
    return frame


CONTEXT = {"np": np, "pd": pd, "special": special, "cuts": [-1, 0, 1], "tau": np.float64(0.25)}

# Each is also plain pandas code, which gives the expected values.
TERMS = """
I(x * tau - z / 3 + 2**k)
I(-x**2 + z**-1.5 + z**x + x**3)
I(k // 2 + k % 3 + r // 0.1 + r % 0.3 + x % -2 + 7 // z)
I((x > 0) & ~(z <= 2) | (k == 1) ^ flag)
I(u & flag | (0 < r) & (r != 1))
I(np.log(z) + np.log1p(z) + np.log2(z) + np.log10(z) + np.sqrt(z) + np.cbrt(x))
I(np.exp(x) + np.expm1(x) + np.exp2(x) + np.square(x) + np.reciprocal(z) + np.hypot(x, z))
I(np.sin(x) + np.cos(x) + np.tan(z / 3) + np.arctan(x) + np.arcsin(z / 3) + np.arccos(z / 4))
I(np.tanh(x) + np.sinh(x) + np.cosh(x) + np.arcsinh(x) + special.expit(x) + special.logit(z / 4))
I(np.floor(x) + np.ceil(r) + np.trunc(r) + np.rint(r) + np.sign(r) + abs(x) + np.abs(r))
I(round(r) + x.round(2) + np.round(x * 1000, -2) + r.abs() + x.astype(int) + flag.astype(int))
I(np.minimum(x, z) + np.maximum(x, 0) + np.clip(x, -1, None) + x.clip(upper=r) + np.fmax(x, r))
I(np.max([x, z], axis=0) + np.mean([x, r], axis=0) + np.power(z, 2) + x.pow(2).sub(1))
np.minimum(z / k, 10)
I((z / k).replace([np.inf, -np.inf], 0))
np.log(k).clip(lower=-1)
np.where(x > 0, np.log(x), 0)
np.where(np.isfinite(x / k), x / k, -1)
np.where(flag, 'up', 'down')
np.select([x < cuts[0], x < cuts[1]], [1, z], default=5)
np.select([x < 0, k == 1], ['low', g], 'high')
I(x.between(-1, 1) * 1 + r.between(0, 1, inclusive='left') + k.isin([0, 3]) + np.isin(k, range(2)))
I(x.where(x > 0, 0) + x.mask(flag, z))
I(np.digitize(r, cuts) + np.digitize(r, cuts, right=True))
pd.cut(r, [-2, 0, 1, np.inf], include_lowest=True)
pd.cut(r, [-5, 0, 1, 5], right=False, labels=['lo', 'mid', 'hi'])
pd.cut(r, [-5, 0, 1, 5], labels=False)
I(np.array([3, 1, 4, 1])[k])
k.map({0: 'none', 1: 'one', 2: 'more', 3: 'more'})
k.replace({0: 9}).replace(1, 5)
g.map({'north': 1.5, 'Évora': 2}).fillna(0)
g.replace({'north': 'Évora'})
g.replace(['north', "O'Hara"], 'other')
I((g == "O'Hara") | (g != 'Évora') & g.isin(['a"b%_']))
I(g < 'north')
I(size >= 'M')
I(kc == 2)
kc.astype(float)
code.astype(int)
pd.to_numeric(code)
I(code == '01')
k.astype(str)
g.str.lower()
I(g.str.strip().str.upper() == 'ÉVORA')
I(g.str.len() + g.str.startswith(('n', 'É')) + g.str.endswith('%_') * 2)
g.str.contains('évo|^n|ra$', case=False)
g.str.contains('%', regex=False)
I(g.str[0] + '-' + g.str[-2:] + g.str.slice(1, -1) + code)
g.str.replace('or', 'x')
I(xm.fillna(0) + xm.isna() + np.isnan(xm) + pd.notna(xm) * 3 + np.nan_to_num(xm, nan=2))
np.where(xm.isna(), z, xm)
np.log(xm).fillna(-5)
(day - d).dt.days
I(xm.notna() & (xm > 0) | (xm != 1) & flag)
gm.fillna('none')
gm.str.contains('or', na=False)
I(gm.isna() | (gm == 'north'))
I(d.dt.year + d.dt.month / 13 + d.dt.day / 32 + d.dt.quarter * 7 + d.dt.day_of_year / 3)
I(d.dt.day_of_week + d.dt.hour / 25 + d.dt.minute * 10 + d.dt.second / 7)
I(d.dt.isocalendar().week + d.dt.is_month_end / 2 + d.dt.is_month_start / 4)
d.dt.day_name()
I(d.dt.isocalendar().year + d.dt.isocalendar().day / 8 + d.dt.is_leap_year / 3)
I(d.dt.days_in_month + (d.dt.normalize() - day).dt.days)
day.dt.strftime('%Y/%m-%d')
size.astype(str)
size.cat.codes
I(g.str.islower() + g.str[:1].str.isupper() * 2 + (code + g.str[5:]).str.isdigit() * 4)
I(np.interp(x, cuts, [0, 3, 1]) + np.logaddexp(x, z) + np.arctanh(z / 4) + sum([x, z.apply(abs)]))
d.dt.month_name()
I((d - pd.Timestamp('2000-01-01')).dt.days + (day - d).dt.total_seconds() / 1e6)
I((day - d) / pd.Timedelta(days=365) + (d + pd.Timedelta('40D')).dt.month)
I((d > '1990-06-01') & dm.notna())
dm.fillna(pd.Timestamp('2001-01-01')).dt.year
pd.to_datetime(iso).dt.month
""".strip().splitlines()

# formulaic gives the expected values of these.
TRANSFORMS = """
center(x) + scale(z) + standardize(r) + scale(k, center=1, scale=2)
poly(x, 4) + poly(z, 2, raw=True)
bs(x, df=6) + bs(z, knots=[1.5, 2], degree=1)
bs(x, df=4, degree=0)
bs(x, df=5, include_intercept=True, extrapolation='extend')
bs(x, df=5, lower_bound=-1, upper_bound=1, extrapolation='zero')
bs(x, df=5, lower_bound=-1, upper_bound=1, extrapolation='clip')
cr(x, df=4, constraints='center') + cr(z, knots=[1.5, 2], constraints='center')
cr(x, df=3, constraints='center', lower_bound=-1, upper_bound=1, extrapolation='clip')
cc(x, df=4, constraints='center')
bs(np.log(z), df=4):g + x:z
C(g, Sum) * x + C(k, contr.poly) + C(size, contr.helmert) + C(code, contr.diff)
C(g, Treatment('north')) * flag + C(k, contr.SAS) + C(u):kc
C(day) + C(k + 1) + C(x > 0)
""".strip().splitlines()


def reloaded(schema):
    return schema_from_json(json.loads(json.dumps(schema_to_json(schema), allow_nan=False)))
