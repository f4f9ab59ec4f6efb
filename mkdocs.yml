# `mkdocs build` writes the site to site/: the README, the manual and the vignettes.
site_name: tdisc
strict: true
use_directory_urls: false
hooks: [docs/hooks.py]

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
