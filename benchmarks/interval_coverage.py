"""How often default 95% intervals cover. Rewrites each method's table in docs/coverage.md.

python benchmarks/interval_coverage.py [--methods smoothed lda] [--share 0.2] [--print-only]
"""

from designs import TAU, Design, best_half_space, true_log_odds
from intervals import arguments, coverage, intervals, quiet_fit
from joblib import Parallel, delayed
from pages import write_table

CELLS = [
    (Design("example 1", 2), (1_000, 6_000, 50_000)),
    (Design("example 1", 10), (6_000,)),
    (Design("example 2", 2), (1_000, 6_000, 50_000)),
    (Design("logit", 6, 0.3), (1_000, 6_000)),
    (Design("logit", 10, 0.05), (1_000,)),
    (Design("logit", 20, 0.05), (6_000,)),
    (Design("logit", 5, 0.02), (6_000, 50_000)),
    (Design("logit", 2, 0.5), (1_000,)),
    (Design("logit", 20, 0.5), (1_000,)),
    (Design("heteroskedastic", 2, 0.3), (1_000,)),
    (Design("heteroskedastic", 5, 0.05), (6_000, 50_000)),
    (Design("heteroskedastic", 10, 0.5), (6_000,)),
    (Design("skewed", 5, 0.05), (1_000, 6_000, 50_000)),
    (Design("dummies", 8, 0.05), (1_000, 6_000)),
    (Design("weights", 5, 0.05), (1_000, 6_000)),
    (Design("clusters", 5, 0.1), (1_000, 6_000)),
]
# Subsampling refits each sample many times, and Manski's rule needs a boundary inside the data.
EXACT_CELLS = [
    (Design("example 1", 2), (6_000,)),
    (Design("example 2", 2), (1_000,)),
    (Design("logit", 3, 0.3), (1_000,)),
    (Design("heteroskedastic", 2, 0.3), (1_000,)),
]
MEDIAN_CELLS = [
    (Design("logit", 2, 0.5), (1_000,)),
    (Design("logit", 6, 0.3), (1_000, 6_000)),
    (Design("heteroskedastic", 2, 0.3), (1_000, 50_000)),
    (Design("heteroskedastic", 10, 0.5), (6_000,)),
    (Design("skewed", 5, 0.3), (6_000,)),
    (Design("dummies", 8, 0.3), (6_000,)),
    (Design("clusters", 5, 0.3), (6_000,)),
]
QUICK = {"time_limit": 0, "replicates": 50}
NOT_LOGITS = [cell for cell in CELLS if cell[0].kind[:4] in ("exam", "hete")]
# A study's cells, its replications (40% of them at 50,000 rows), and its options.
STUDIES = {
    "smoothed": (CELLS, 400, {}),
    **{method: (CELLS, 200, {"method": method}) for method in ("logit", "lda", "gauc", "qda")},
    "optimum": (NOT_LOGITS, 200, {"normalize": "sd"}),
    "smoothed_maxscore": (MEDIAN_CELLS, 150, {"method": "smoothed_maxscore", "alpha": 0.5}),
    "exact": (EXACT_CELLS, 100, {"method": "exact", **QUICK}),
    "maxscore": (MEDIAN_CELLS[:1], 100, {"method": "maxscore", "alpha": 0.5, **QUICK}),
}


def draw(design, n, options, seed):
    frame, columns = design.draw(n, seed)
    return intervals(quiet_fit(design.formula, frame, tau=TAU, **columns, **options))


def study(name, share, jobs):
    cells, replications, options = STUDIES[name]
    for design, sizes in cells:
        truth = true_log_odds(design) if name in ("smoothed", "logit", "gauc") else None
        truth = best_half_space(design) if name == "optimum" else truth
        for n in sizes:
            count = round(share * replications * (0.4 if n > 10_000 else 1))
            draws = Parallel(jobs)(delayed(draw)(design, n, options, s) for s in range(count))
            row = {"design": design.kind, "n": f"{n:,}", "p": design.p, "rate": design.rate}
            row |= coverage(draws, truth)
            print(name, *row.values(), sep="\t", flush=True)
            yield row


def ranges(name, rows):
    def span(column):
        values = sorted((row[column] for row in rows if row[column]), key=float)
        return f"{values[0]}-{values[-1]}"

    columns = ("mean", "worst", "width", "threshold", "none")
    return {"method": name, "designs": len(rows)} | {column: span(column) for column in columns}


def main():
    args = arguments(__doc__, STUDIES)
    found = {name: list(study(name, args.share, args.jobs)) for name in args.methods}
    tables = {name: found.pop(name) for name in ("smoothed", "optimum") if name in found}
    if len(found) == len(STUDIES) - 2:
        tables["other methods"] = [ranges(name, rows) for name, rows in found.items()]
    for name, rows in () if args.print_only else tables.items():
        write_table("coverage.md", name, rows)


if __name__ == "__main__":
    main()
