# `mkdocs build` writes the site to site/: the README, the manual and the vignettes.
site_name: tdisc
strict: true
use_directory_urls: false
hooks: [docs/hooks.py]

nav:
  - README.md
  - Manual:
      - When to use tdisc: docs/start.md
      - docs/results.md
      - docs/stata-r.md
      - docs/inputs.md
      - docs/standard-errors.md
      - docs/money.md
      - docs/treatments.md
      - docs/using.md
      - docs/tables.md
      - docs/fixed-effects.md
      - docs/large-data.md
      - docs/ecosystem.md
  - Vignettes:
      - vignettes/getting_started.md
      - vignettes/choosing_a_method.md
      - vignettes/credit_scoring.md
      - vignettes/direct_mail.md
      - vignettes/money.md
      - vignettes/experiment.md
      - vignettes/working_paper.md
      - vignettes/poster.md
  - "Appendix: methods":
      - docs/methods.md
      - docs/comparing.md
      - docs/effects.md
      - docs/gauc.md
      - docs/exact.md
      - docs/auto.md
  - "Appendix: measurements":
      - docs/coverage.md
      - docs/verdicts.md
      - docs/real-data.md
      - docs/speed.md
  - Reference:
      - docs/members.md
      - docs/input-rules.md
      - docs/format.md
      - docs/datasets.md
      - data/README.md
      - docs/api.md
      - docs/development.md
      - CHANGELOG.md

validation:
  nav: {omitted_files: warn}
  links: {anchors: warn}

theme:
  name: readthedocs
  highlightjs: false

markdown_extensions:
  - tables
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            members_order: source
