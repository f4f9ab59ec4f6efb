"""Lay the site out as the repository is, so that the same relative links work in both."""

from pathlib import Path

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
PUBLISHED = [
    *["README.md", "CHANGELOG.md", "CITATION.cff", "LICENSE", "pyproject.toml", "docs/*.md"],
    *["vignettes/*.md", "vignettes/*.py", "vignettes/figures/*", "benchmarks/*.*", "data/*.md"],
]


def on_files(files, config):
    theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = (path for pattern in PUBLISHED for path in sorted(ROOT.glob(pattern)))
    names = (path.relative_to(ROOT).as_posix() for path in paths)
    return Files([*(File(name, str(ROOT), config.site_dir, False) for name in names), *theme])
